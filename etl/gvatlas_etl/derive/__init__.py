"""Measures made by arithmetic on other measures."""
