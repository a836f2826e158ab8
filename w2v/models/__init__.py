"""The models, each in a folder with its flags, mathematics, run, queries and commands.

This list is all that the rest of w2v knows of them. It holds names and not the objects, so that reading it imports
nothing, and `w2v -h` stays quick.
"""

import pkgutil
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """One model. Its commands are those of the files in its folder whose names end in `commands.py`."""

    name: str
    """What `w2v.train` calls it."""
    folder: str
    flags: str | None = None
    """The class of its flags, as `module:name` within the folder. Without it, `w2v.train` does not offer the model."""
    trainer: str | None = None
    """The function that takes those flags and a job, and returns the result, which for most is a `Model`."""
    chart: str | None = None
    """The function that draws the model for `w2v plot` when no words are given."""
    annotates: bool = False
    """Whether `annotator:Annotator` gives its fields in `w2v annotate`. Other models give each text's vector."""
    reader: str | None = None
    """The function that reads the model from a format of its own, and returns None for any other file."""
    stored_as: str | None = None
    """What model files call it, if that is not `name`."""

    def load(self, name: str) -> Any:
        """Import and return one of the objects that the fields name."""
        return pkgutil.resolve_name(f"{__name__}.{self.folder}.{name}")


_LISTED = (
    Kind("word2vec", "word2vec", "flags:Word2VecSettings", "run:train_word2vec"),
    Kind("glove", "glove", "flags:GloveSettings", "run:train_glove"),
    Kind("lsa", "lsa", "flags:LsaSettings", "run:train_lsa"),
    Kind("supervised", "classifier", annotates=True),
    Kind("lda", "lda", "flags:LdaSettings", "run:train_lda", chart="chart:topic_chart", annotates=True),
    Kind("lm", "language", "flags:NgramSettings", "ngram.run:train_ngram", annotates=True, stored_as="ngram",
         reader="annotator:read_if_arpa"),
    Kind("nnlm", "language", "flags:NeuralSettings", "neural.run:train_neural", annotates=True),
)  # fmt: skip
KINDS = {kind.name: kind for kind in _LISTED}
