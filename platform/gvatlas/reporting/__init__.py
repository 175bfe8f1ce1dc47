"""The report. Each model's module turns a run's tables into blocks, which `page` lays out."""
