"""What the kinds that load into `restricted` share.

A cell of their files can identify a person. It is hashed or classed as it is read, and no note,
reason or error quotes it.
"""
