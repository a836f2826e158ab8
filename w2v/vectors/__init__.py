"""Word vectors in memory, and what can be asked of them. NumPy only, so that a query starts quickly."""
