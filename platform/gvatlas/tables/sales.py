"""The `restricted` schema's inputs: sales, recoveries, arrests and dealers."""
