"""The models. Each folder keeps its mathematics apart from the runner that reads and writes."""
