"""Training word2vec on an NVIDIA GPU."""
