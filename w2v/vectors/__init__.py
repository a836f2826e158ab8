"""Word vectors in memory, and the queries on them. Nothing here imports Numba, so that a query starts quickly."""
