"""Reading files into the database."""
