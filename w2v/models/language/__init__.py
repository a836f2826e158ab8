"""Language models, by n-grams or by a neural network, and the perplexity of a text under either."""
