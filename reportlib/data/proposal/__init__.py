"""`reportlib init`: survey a file's columns, guess their roles, and propose settings."""
