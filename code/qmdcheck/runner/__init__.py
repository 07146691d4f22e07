"""The glue to pytest."""
