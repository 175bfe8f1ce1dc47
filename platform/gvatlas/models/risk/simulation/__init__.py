"""A synthetic state's firearm sales, with each sale's true risk.

`region` lays out the state, `market` its purchasers, dealers and sales, `outcomes` the risk and
the recoveries, and `files` spells all of it as an agency would.
"""
