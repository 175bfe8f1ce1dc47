"""Tract risk: the Besag–York–Mollié model of counts on a map.

`runner` reads and writes the database. `analysis` leads from there to the two methods, `nuts`
and `laplace`, which take a `model.Model` and return a `model.Sample`.
"""
