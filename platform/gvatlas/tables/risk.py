"""The tables that only the risk model writes."""
