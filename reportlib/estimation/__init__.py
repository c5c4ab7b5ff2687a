"""Performance before the outcomes arrive."""
