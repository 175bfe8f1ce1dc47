"""Checks of accuracy that are too long for the tests. Each module has a make target."""
