"""The spatiotemporal Hawkes process: is gunfire contagious? docs/hawkes.md gives the method.

`runner` reads the database, and `outcome` takes one fit through the other modules in order.
Distances are in metres and times in seconds, unless a name says otherwise.
"""
