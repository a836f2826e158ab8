"""Stochastic gradient descent on rows of input and output vectors. Nothing here knows a model, a corpus or a flag."""
