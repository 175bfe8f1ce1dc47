"""The tables of the space-time interaction tests, and of comparisons between sources."""
