"""The connection, the embedded server, migration and bulk writing."""
