"""What the models of events share: reading and cleaning them, and finding near pairs.

Distances are in metres and times in seconds, unless a name says otherwise.
"""
