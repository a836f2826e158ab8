"""N-gram language models: estimating them from counts, and their ARPA files and lookup table."""
