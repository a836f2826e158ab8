"""A fast trainer of word vectors."""

from w2v.errors import Error

__version__ = "0.1.0"
__all__ = ["Error"]
