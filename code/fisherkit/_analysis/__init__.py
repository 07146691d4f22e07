"""The machinery of `analyze`, from the calls of the function to the report."""
