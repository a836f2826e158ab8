"""Language models, by n-grams or by a neural network, and the perplexity of a text under either."""

LANGUAGE_MODELS = ("ngram", "nnlm")
"""The values of `Model.kind` that are language models."""
