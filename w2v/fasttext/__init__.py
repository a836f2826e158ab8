"""fastText's Python package, on w2v: `import w2v.fasttext as fasttext`."""

import os
import sys

from w2v.fasttext import util
from w2v.fasttext.FastText import (
    BOW,
    EOS,
    EOW,
    _FastText,
    cbow,
    load_model,
    skipgram,
    supervised,
    tokenize,
    train_supervised,
    train_unsupervised,
)

__all__ = [
    "BOW", "EOS", "EOW", "FastText", "cbow", "load_model", "register", "skipgram", "supervised", "tokenize",
    "train_supervised", "train_unsupervised", "util",
]  # fmt: skip

# Released pickles look for their class under this name, and `pickle` takes no module for one. So the attribute is the
# class, which has the module's names too. Importing `w2v.fasttext.FastText` gives the module itself.
FastText = _FastText


def register() -> None:
    """Make `import fasttext` give this package, for libraries that import fastText themselves.

    It also holds in the worker processes that `multiprocessing` starts later, which inherit `sys.path`.
    """
    folder = os.path.join(os.path.dirname(os.path.abspath(__file__)), "stand_in")
    sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]
    for name in ("", ".FastText", ".util"):
        sys.modules[f"fasttext{name}"] = sys.modules[__name__ + name]
