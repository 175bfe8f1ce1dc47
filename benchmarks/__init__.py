"""Timings of gvatlas beside its peers. Each module has a make target."""
