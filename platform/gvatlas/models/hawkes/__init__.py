"""The spatiotemporal Hawkes process: is gunfire contagious? docs/hawkes.md gives the method.

`runner` reads and writes the database. `fit` is the mathematics, from arrays to a posterior.
Distances are in metres and times in seconds, unless a name says otherwise.
"""
