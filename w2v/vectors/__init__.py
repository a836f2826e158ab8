"""Word vectors in memory, and the queries on them. Only `bulk_search` loads Numba, so most queries start quickly."""
