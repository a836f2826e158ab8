"""Benchmarks of w2v beside its peers. Each module with a `main` is a suite: `python -m scripts.bench.NAME`."""
