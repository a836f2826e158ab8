"""fastText's own flags and defaults, and what they mean to the trainer."""

import re
from dataclasses import dataclass
from typing import ClassVar

from w2v.errors import UsageError
from w2v.settings.flags import ABOVE_ZERO, bare_switch, choice, integer, like, number, spelling, text
from w2v.settings.general import Decoding
from w2v.settings.word2vec import Word2VecSettings as Train

_TRAIN_NAMES = {
    "input": "train", "dim": "size", "ws": "window", "epoch": "iter", "minCount": "min_count", "lr": "alpha",
    "neg": "negative", "t": "sample", "thread": "threads", "verbose": "debug", "pretrainedVectors": "init",
}  # fmt: skip
_SAME_NAMES = ("minn", "maxn", "bucket", "seed", "encoding", "encoding_errors", "temp_dir", "mpi", "deterministic")
_CLASSIFICATION = "serves only classification, and w2v trains word vectors"


@dataclass(frozen=True, kw_only=True)
class FastTextSettings(Decoding):
    refused: ClassVar[dict[str, str]] = dict.fromkeys(
        ("label", "minCountLabel", "wordNgrams", "cutoff", "retrain", "qnorm", "qout", "dsub", "autotune_validation",
         "autotune_metric", "autotune_predictions", "autotune_duration", "autotune_modelsize"),
        _CLASSIFICATION,
    )  # fmt: skip

    input: str | None = text(None, "The corpus: a file, a folder, or - for stdin.", default_text="required")
    output: str | None = text(None, "Writes PREFIX.bin and PREFIX.vec.", "PREFIX", default_text="required")
    dim: int = integer(100, "Numbers in a vector.", 1, Train.flags()["size"].high)
    ws: int = like(Train, "window")
    epoch: int = like(Train, "iter")
    minCount: int = like(Train, "min_count")
    lr: float = number(0.05, "Learning rate at the start.", ABOVE_ZERO, Train.flags()["alpha"].high)
    lrUpdateRate: int = integer(100, "Has no effect: the rate falls with every word.", 1)
    loss: str = choice("ns", "Negative sampling, hierarchical softmax or the exact softmax.", "ns", "hs", "softmax")
    neg: int = integer(5, "Noise words for each prediction.", 1, Train.flags()["negative"].high)
    minn: int = like(Train, "minn")
    maxn: int = like(Train, "maxn", 6)
    bucket: int = like(Train, "bucket")
    t: float = like(Train, "sample", 1e-4)
    thread: int | None = like(Train, "threads")
    seed: int = integer(0, "With -thread 1, the same seed gives the same bytes.", 0)
    verbose: int = like(Train, "debug")
    pretrainedVectors: str | None = text(None, "Start from these vectors. Their words join the vocabulary.")
    saveOutput: bool = bare_switch("Also write the output matrix as PREFIX.output.")
    temp_dir: str | None = like(Train, "temp_dir")
    mpi: bool = like(Train, "mpi")
    deterministic: bool = like(Train, "deterministic")

    @classmethod
    def refusal(cls, name: str, value: object = None) -> str | None:
        if name == "loss" and value in ("ova", "one-vs-all"):
            return f"-loss {value} {_CLASSIFICATION}; use ns, hs or softmax"
        return super().refusal(name, value)

    def check(self) -> None:
        super().check()
        if not self.output:
            raise UsageError("-output is missing; -output model writes model.bin and model.vec")

    @property
    def debug(self) -> int:
        return self.verbose

    def for_training(self, cbow: bool) -> Train:
        flags = {ours: getattr(self, theirs) for theirs, ours in _TRAIN_NAMES.items()}
        flags |= {name: getattr(self, name) for name in _SAME_NAMES}
        flags |= {"cbow": cbow, "format": "fasttext", "hs": self.loss == "hs", "softmax": self.loss == "softmax"}
        flags |= {"output": f"{self.output}.bin"}
        flags |= {"ns_exponent": 0.5} if self.loss == "ns" else {"negative": 0}
        left_out = [
            ours
            for theirs, ours in (("dim", "size"), ("minn", "minn"), ("bucket", "bucket"), ("mpi", "mpi"))
            if theirs not in self.given
        ]
        # The same defaults hold there, unless pretrained vectors have their own or there are no subwords.
        return Train.parse(flags | dict.fromkeys(left_out + ([] if self.maxn else ["minn", "bucket"])))


def in_fasttext_spelling(message: str) -> str:
    """A message of the trainer, naming the flags that this user knows."""
    theirs = {spelling(ours): spelling(name) for name, ours in _TRAIN_NAMES.items()}
    return re.sub(r"(?<!\S)-[a-z-]+\b", lambda flag: theirs.get(flag[0], flag[0]), message)
