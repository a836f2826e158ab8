"""fastText's own flags and defaults, and their translation to those of `w2v train`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

from w2v.errors import Error, UsageError
from w2v.models.word2vec.flags import Word2VecSettings as Train
from w2v.settings.corpus import Columns
from w2v.settings.flags import (
    ABOVE_ZERO,
    Group,
    bare_switch,
    choice,
    integer,
    like,
    number,
    spelling,
    text,
)

TRAIN_NAMES = {
    "input": "train", "dim": "size", "ws": "window", "epoch": "iter", "minCount": "min_count", "lr": "alpha",
    "neg": "negative", "t": "sample", "thread": "threads", "verbose": "debug", "pretrainedVectors": "init",
}  # fmt: skip
CLASSIFIER_NAMES = {"wordNgrams": "word_ngrams", "minCountLabel": "min_count_label"}
_SAME_NAMES = ("minn", "maxn", "bucket", "seed", "temp_dir", "mpi", "deterministic", *Columns.flags())
_CLASSIFICATION = "serves only classification, as in w2v supervised"


@dataclass(frozen=True, kw_only=True)
class SharedFlags(Columns):
    """The flags that all of fastText's trainers have."""

    input: str | None = text(
        Group.INPUT, None, "The corpus: a file, a folder, or - for stdin.", default_text="required"
    )
    output: str | None = text(Group.OUTPUT, None, "Write PREFIX.bin and PREFIX.vec.", "PREFIX", default_text="required")
    dim: int = integer(Group.MODEL, 100, "Dimensions of a vector.", 1, Train.flags()["size"].high)
    ws: int = like(Train, "window")
    epoch: int = like(Train, "iter")
    minCount: int = like(Train, "min_count")
    lr: float = number(Group.TRAINING, 0.05, "Learning rate at the start.", ABOVE_ZERO, Train.flags()["alpha"].high)
    lrUpdateRate: int = integer(
        Group.TRAINING, 100, "Accepted, but has no effect: the learning rate falls with every word.", 1
    )
    loss: str = choice(
        Group.MODEL, "ns", "The objective: negative sampling, hierarchical softmax or the exact softmax.", "ns", "hs",
        "softmax",
    )  # fmt: skip
    neg: int = integer(Group.MODEL, 5, "Negative samples for each prediction.", 1, Train.flags()["negative"].high)
    minn: int = like(Train, "minn")
    maxn: int = like(Train, "maxn", 6)
    bucket: int = like(Train, "bucket")
    t: float = like(Train, "sample", 1e-4)
    thread: int | None = like(Train, "threads")
    seed: int = integer(
        Group.TRAINING, 0, "Seed of the random numbers. With -thread 1, the same seed gives the same result.", 0
    )
    verbose: int = like(Train, "debug")
    pretrainedVectors: str | None = text(
        Group.TRAINING, None, "Start from these vectors. Their words join the vocabulary."
    )
    saveOutput: bool = bare_switch(Group.OUTPUT, "Also write the output matrix as PREFIX.output.")
    temp_dir: str | None = like(Train, "temp_dir")

    @property
    def debug(self) -> int:
        """`-verbose`, under the name that all other commands use."""
        return self.verbose


@dataclass(frozen=True, kw_only=True)
class FastTextSettings(SharedFlags):
    """The flags of `w2v skipgram` and `w2v cbow`."""

    refused: ClassVar[dict[str, str]] = dict.fromkeys(
        ("label", "minCountLabel", "wordNgrams", "cutoff", "retrain", "qnorm", "qout", "dsub", "autotune_validation",
         "autotune_metric", "autotune_predictions", "autotune_duration", "autotune_modelsize"),
        _CLASSIFICATION,
    )  # fmt: skip

    mpi: bool = like(Train, "mpi")
    deterministic: bool = like(Train, "deterministic")

    @classmethod
    def refusal(cls, name: str, value: object = None) -> str | None:
        if name == "loss" and value in ("ova", "one-vs-all"):
            return f"-loss {value} {_CLASSIFICATION}; use ns, hs or softmax"
        return super().refusal(name, value)

    def for_training(self, cbow: bool) -> Train:
        """Return the settings of `w2v train` that mean the same."""
        flags = {ours: getattr(self, theirs) for theirs, ours in TRAIN_NAMES.items()}
        flags |= {name: getattr(self, name) for name in _SAME_NAMES}
        flags |= {"cbow": cbow, "format": "fasttext", "hs": self.loss == "hs", "softmax": self.loss == "softmax"}
        flags |= {"output": self.output and f"{self.output}.bin"}
        flags |= {"ns_exponent": 0.5} if self.loss == "ns" else {"negative": 0}
        left_out = [
            ours
            for theirs, ours in (("dim", "size"), ("minn", "minn"), ("bucket", "bucket"), ("mpi", "mpi"))
            if theirs not in self.given
        ]
        # These stay unset, so that pretrained vectors can supply them, and none is refused as having no effect.
        return Train.parse(flags | dict.fromkeys(left_out + ([] if self.maxn else ["minn", "bucket"])))


def require_output(prefix: str | None) -> str:
    """Return `-output`, which the commands need and a Python caller does not."""
    if not prefix:
        raise UsageError("-output is missing; -output model writes model.bin and model.vec")
    return prefix


@contextmanager
def spelled_as_in_fasttext() -> Iterator[None]:
    """Rename the flags in an `Error` of the block to fastText's."""
    try:
        yield
    except Error as error:
        error.args = (in_fasttext_spelling(str(error)),)
        raise


def in_fasttext_spelling(message: str) -> str:
    """Return a message of the trainer with each flag in it renamed to fastText's."""
    theirs = {spelling(ours): spelling(name) for name, ours in (TRAIN_NAMES | CLASSIFIER_NAMES).items()}
    return re.sub(r"(?<!\S)-[a-z-]+\b", lambda flag: theirs.get(flag[0], flag[0]), message)


LABEL_PREFIX = "__label__"
