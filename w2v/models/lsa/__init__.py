"""Latent semantic analysis: word vectors from a truncated SVD of counts."""
