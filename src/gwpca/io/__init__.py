"""Reading and writing files: tables, layers, pictures and the report."""
