"""`gvatlas export`: what to read, and a writer for each format."""
