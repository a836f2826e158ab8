"""The flags of `w2v supervised` and of the commands that use a classifier, as fastText spells them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from w2v.errors import UsageError
from w2v.settings.corpus import Columns
from w2v.settings.fasttext import (
    FASTTEXT_FLAGS,
    Classifying,
    FastTextTraining,
    Quantizing,
)
from w2v.settings.flags import (
    Flag,
    Group,
    choice,
    like,
    switch,
)
from w2v.settings.general import Messages, Printing, Resources
from w2v.settings.training import Epochs, Training

_METRIC = re.compile(r"(?s)(f1)()(?::(.+))?|(precisionAtRecall|recallAtPrecision):(100|\d\d?(?:\.\d+)?)(?::(.+))?")
_BYTES = re.compile(r"(?i)(\d+(?:\.\d+)?)([kmg]?)b?")


@dataclass(frozen=True, kw_only=True)
class Supervised(Classifying, FastTextTraining, Epochs):
    """The flags of `w2v supervised`."""

    model: ClassVar[str] = "supervised"
    ignored: ClassVar[Mapping[str, Flag]] = FASTTEXT_FLAGS

    iter: int = like(Epochs, "iter", help="Passes over the text.", default_text="5 with -lr, or else chosen")
    alpha: float = like(FastTextTraining, "alpha", 0.1, default_text="0.1 with -epoch, or else chosen")
    loss: str = choice(
        Group.MODEL, "softmax",
        "softmax for one label a line, one-vs-all or ova for several, and hs or ns for speed with very many labels.",
        "softmax", "hs", "ns", "one-vs-all", "ova",
    )  # fmt: skip
    min_count: int = like(FastTextTraining, "min_count", 1)
    minn: int = like(FastTextTraining, "minn", 0)
    maxn: int = like(FastTextTraining, "maxn", 0)
    window: int = like(
        FastTextTraining, "window", help="Accepted, but has no effect: the context is the whole line.", high=2**31 - 1
    )
    sample: float = like(FastTextTraining, "sample", help="Accepted, but has no effect: no word is subsampled.")
    json: bool = switch(Group.OUTPUT, False, "Print the settings of the finished model as JSON.")

    scaled: bool = False
    """Whether the rows of a long line move more than their share of the gradient, so that it is learned as soon."""

    @classmethod
    def parse(cls, given: Mapping[str, object], spellings: Mapping[str, str] = {}) -> "Supervised":
        """Return checked settings. If the run is to choose how to train, they have `scaled` set."""
        settings = super().parse(given, spellings)
        loss = "one-vs-all" if settings.loss == "ova" else settings.loss
        return replace(settings, loss=loss, scaled=not settings.given & {"alpha", "iter"})

    @property
    def buckets(self) -> int:
        """The number of hash buckets, which is 0 without n-grams of either kind."""
        return self.bucket if self.maxn or self.word_ngrams > 1 else 0

    def stored(self) -> dict[str, object]:
        stored = super().stored() | {"scaled": self.scaled, "label": self.label, "bucket": self.buckets}
        return {name: value for name, value in stored.items() if name != "lr_update_rate"}

    def check(self) -> None:
        super().check()
        if 0 < self.maxn < self.minn:
            raise UsageError(f"-minn {self.minn} is above -maxn {self.maxn}, which leaves no n-gram; lower -minn")
        if not self.bucket and (self.maxn or self.word_ngrams > 1):
            raise UsageError("-bucket 0 leaves no room for n-grams; raise it, or pass -wordNgrams 1 and -maxn 0")
        tuning = [name for name in self.flags() if name.startswith("autotune")]
        self.refuse_idle(not self.autotune_validation, "without -autotune-validation", *tuning)
        self.refuse_idle(bool(self.autotune_validation), "on the many runs of autotune", "checkpoint")
        if not self.autotune_predictions:
            raise UsageError("-autotune-predictions takes a number from 1 up, or -1 for all labels")
        self.metric()
        self.max_bytes()

    def metric(self) -> tuple[str, float, str | None]:
        """Return the name, the share and the label of `-autotune-metric`."""
        if not (found := _METRIC.fullmatch(self.autotune_metric)):
            raise UsageError(
                f"-autotune-metric takes {self.flags()['autotune_metric'].help[:-1]}, not {self.autotune_metric!r}"
            )
        name, percent, label = found.groups()[:3] if found[1] else found.groups()[3:]
        return name, float(percent or 0) / 100, label

    def max_bytes(self) -> int | None:
        """Return `-autotune-modelsize` as a number."""
        if self.autotune_modelsize is None:
            return None
        if not (found := _BYTES.fullmatch(self.autotune_modelsize)):
            raise UsageError(f"-autotune-modelsize takes bytes, such as 500K or 2M, not {self.autotune_modelsize!r}")
        return int(float(found[1]) * 1000 ** " kmg".index(found[2].lower() or " "))


@dataclass(frozen=True, kw_only=True)
class Quantize(Quantizing, Training):
    """The flags of `w2v quantize`."""

    speaks_fasttext: ClassVar[bool] = True
    ignored: ClassVar[Mapping[str, Flag]] = FASTTEXT_FLAGS

    train: str | None = like(Training, "train", help="The labelled text, which only -retrain needs.")
    output: str | None = like(Supervised, "output", help="Read PREFIX.bin and write PREFIX.ftz.")
    iter: int = like(Epochs, "iter", help="Passes over the text, for -retrain.")
    alpha: float = like(FastTextTraining, "alpha")
    label: str = like(Supervised, "label")
    seed: int = like(Supervised, "seed")

    def check(self) -> None:
        super().check()
        if self.retrain and self.cutoff and not self.train:
            raise UsageError("-retrain needs the labelled text; name it with -input")


@dataclass(frozen=True, kw_only=True)
class Predicting(Printing, Messages, Columns):
    """The flags of `w2v test`, `w2v predict` and their kin."""

    speaks_fasttext: ClassVar[bool] = True

    json: bool = switch(Group.OUTPUT, False, "Print JSON, one object on each line.")
    threads: int | None = like(Resources, "threads")

    @property
    def workers(self) -> int:
        """The number of threads to start."""
        return Resources(threads=self.threads).workers
