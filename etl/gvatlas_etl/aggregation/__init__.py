"""Counting a dataset's rows in each tract."""
