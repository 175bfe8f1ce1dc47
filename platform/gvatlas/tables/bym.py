"""The tables that only the BYM model writes."""
