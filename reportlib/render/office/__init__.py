"""A document as Word and Excel files."""
