"""Project files: reading one, doing its stale steps, and doing so on a schedule."""
