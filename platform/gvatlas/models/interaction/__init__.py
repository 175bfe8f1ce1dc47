"""The classical tests of space-time interaction: Knox, Mantel and Diggle's K function.

`runner` reads and writes; the other modules are the mathematics.
"""
