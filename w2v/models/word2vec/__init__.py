"""CBOW and skip-gram with hierarchical softmax, negative sampling or the full softmax."""
