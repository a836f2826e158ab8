"""The names under which the pickles of release 0.1.0 look for their classes. Only `pickle` imports this module.

Such a pickle starts with `w2v.embeddings.embeddings.Embeddings`. Python imports this module as the parent of that one,
and then finds that one, and every other that the pickle names, in `sys.modules`.
"""

import sys

from w2v.api.embeddings import Embeddings
from w2v.model import Model
from w2v.vectors.search import Search
from w2v.vectors.word_vectors import Speller, UnknownWord

__all__ = ["Embeddings", "Model", "Search", "Speller", "UnknownWord"]

for _name in ("embeddings.embeddings", "embeddings.search", "embeddings.spelling", "formats.model"):
    sys.modules[f"w2v.{_name}"] = sys.modules[__name__]
