"""Arrays in, numbers out. Usable alone: it needs NumPy, Polars and SciPy only."""
