"""Latent semantic analysis: vectors from a truncated SVD of a matrix of weighted counts."""
