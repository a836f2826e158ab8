"""The flags of `w2v supervised` and of the commands that use a classifier, as fastText spells them."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from w2v.errors import UsageError
from w2v.settings.corpus import Columns
from w2v.settings.fasttext import CLASSIFIER_NAMES, LABEL_PREFIX, TRAIN_NAMES, SharedFlags
from w2v.settings.flags import ABOVE_ZERO, Group, Settings, bare_switch, choice, integer, like, number, switch, text
from w2v.settings.general import Messages, Printing, Resources
from w2v.settings.training import Engines, Epochs

_METRIC = re.compile(r"(?s)(f1)()(?::(.+))?|(precisionAtRecall|recallAtPrecision):(100|\d\d?(?:\.\d+)?)(?::(.+))?")
_BYTES = re.compile(r"(?i)(\d+(?:\.\d+)?)([kmg]?)b?")


@dataclass(frozen=True, kw_only=True)
class ClassifierSettings(Engines):
    """One training run of a classifier, in w2v's own names. `Supervised` has checked the values."""

    model: ClassVar[str] = "supervised"

    size: int
    alpha: float
    loss: str
    negative: int
    word_ngrams: int
    minn: int
    maxn: int
    bucket: int
    label: str
    min_count_label: int
    scaled: bool
    """Whether the rows of a long line move more than their share of the gradient, so that it is learned as soon."""
    init: str | None = None
    window: int = 5
    sample: float = 1e-4

    @property
    def buckets(self) -> int:
        return self.bucket if self.maxn or self.word_ngrams > 1 else 0

    def stored(self) -> dict[str, object]:
        names = (
            "size", "iter", "alpha", "scaled", "loss", "negative", "word_ngrams", "minn", "maxn", "min_count",
            "min_count_label", "label", "seed", "window", "sample",
        )  # fmt: skip
        return {"model": self.model, **{name: getattr(self, name) for name in names}, "bucket": self.buckets}


@dataclass(frozen=True, kw_only=True)
class Quantizing(Settings):
    """The flags that say how a model is made smaller."""

    cutoff: int = integer(Group.CHANGES, 0, "Keep only so many of the words and n-grams. 0 keeps all.", 0)
    retrain: bool = bare_switch(Group.CHANGES, "After a -cutoff, train what is left again on -input.")
    qnorm: bool = bare_switch(Group.CHANGES, "Quantize each vector's length apart from its direction.")
    qout: bool = bare_switch(Group.CHANGES, "Quantize the labels' vectors too.")
    dsub: int = integer(Group.CHANGES, 2, "How many dimensions share one byte.", 1, 10_000)


@dataclass(frozen=True, kw_only=True)
class Supervised(SharedFlags):
    """The flags of `w2v supervised`."""

    refused: ClassVar[dict[str, str]] = dict.fromkeys(Quantizing.flags(), "belongs to w2v quantize")

    epoch: int = integer(Group.TRAINING, 5, "Passes over the text.", 1, default_text="5 with -lr, or else chosen")
    lr: float = number(
        Group.TRAINING, 0.1, "Learning rate at the start.", ABOVE_ZERO, 1_000_000,
        default_text="0.1 with -epoch, or else chosen",
    )  # fmt: skip
    loss: str = choice(
        Group.MODEL, "softmax",
        "softmax for one label a line, one-vs-all or ova for several, and hs or ns for speed with very many labels.",
        "softmax", "hs", "ns", "one-vs-all", "ova",
    )  # fmt: skip
    wordNgrams: int = integer(Group.MODEL, 1, "Also learn from runs of up to so many words.", 1, 100)
    label: str = text(Group.INPUT, LABEL_PREFIX, "A token that starts with this is a label.", "PREFIX")
    minCount: int = like(SharedFlags, "minCount", 1)
    minCountLabel: int = integer(Group.VOCABULARY, 0, "Keep labels seen at least this often.", 0)
    minn: int = like(SharedFlags, "minn", 0)
    maxn: int = like(SharedFlags, "maxn", 0)
    ws: int = integer(Group.MODEL, 5, "Accepted, but has no effect: the context is the whole line.", 1, 2**31 - 1)
    t: float = number(Group.TRAINING, 1e-4, "Accepted, but has no effect: no word is subsampled.", 0)
    log: str | None = like(Epochs, "log")
    checkpoint: str | None = like(Epochs, "checkpoint")
    checkpoint_seconds: float = like(Epochs, "checkpoint_seconds")
    json: bool = switch(Group.OUTPUT, False, "Print the settings of the finished model as JSON.")
    autotune_validation: str | None = text(
        Group.AUTOTUNE, None, "Search for the flags that score best on this file. Those that are given stay fixed."
    )
    autotune_duration: float = number(Group.AUTOTUNE, 300, "Seconds to search for.", ABOVE_ZERO)
    autotune_metric: str = text(
        Group.AUTOTUNE, "f1", "f1, precisionAtRecall:PERCENT or recallAtPrecision:PERCENT, each perhaps with :LABEL.",
        "METRIC",
    )  # fmt: skip
    autotune_predictions: int = integer(Group.AUTOTUNE, 1, "Labels to predict for a line. -1 is all.", -1)
    autotune_modelsize: str | None = text(
        Group.AUTOTUNE, None, "Write PREFIX.ftz, of at most so many bytes, such as 2M.", "SIZE"
    )

    def check(self) -> None:
        super().check()
        if 0 < self.maxn < self.minn:
            raise UsageError(f"-minn {self.minn} is above -maxn {self.maxn}, which leaves no n-gram; lower -minn")
        if not self.bucket and (self.maxn or self.wordNgrams > 1):
            raise UsageError("-bucket 0 leaves no room for n-grams; raise it, or pass -wordNgrams 1 and -maxn 0")
        tuning = [name for name in self.flags() if name.startswith("autotune")]
        self.refuse_idle(not self.autotune_validation, "without -autotune-validation", *tuning)
        self.refuse_idle(bool(self.autotune_validation), "on the many runs of autotune", "checkpoint")
        self.refuse_idle(not self.checkpoint, "without -checkpoint", "checkpoint_seconds")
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

    def for_training(self) -> ClassifierSettings:
        """Return the settings of the run. If it is to choose how to train, they have `scaled` set."""
        flags: dict[str, Any] = {ours: getattr(self, name) for name, ours in (TRAIN_NAMES | CLASSIFIER_NAMES).items()}
        same = ("minn", "maxn", "bucket", "seed", "temp_dir", "label", "log", "checkpoint", "checkpoint_seconds")
        flags |= {name: getattr(self, name) for name in (*same, *Columns.flags())}
        loss = "one-vs-all" if self.loss == "ova" else self.loss
        return ClassifierSettings(**flags, loss=loss, scaled=not self.given & {"lr", "epoch"}, given=frozenset({"mpi"}))


@dataclass(frozen=True, kw_only=True)
class Quantize(Quantizing, Columns):
    """The flags of `w2v quantize`."""

    input: str | None = text(Group.INPUT, None, "The labelled text, which only -retrain needs.")
    output: str | None = text(
        Group.OUTPUT, None, "Read PREFIX.bin and write PREFIX.ftz.", "PREFIX", default_text="required"
    )
    epoch: int = integer(Group.TRAINING, 5, "Passes over the text, for -retrain.", 1)
    lr: float = like(SharedFlags, "lr")
    label: str = like(Supervised, "label")
    thread: int | None = like(SharedFlags, "thread")
    seed: int = like(SharedFlags, "seed")
    verbose: int = like(SharedFlags, "verbose")

    def check(self) -> None:
        super().check()
        if self.retrain and self.cutoff and not self.input:
            raise UsageError("-retrain needs the labelled text; name it with -input")

    @property
    def debug(self) -> int:
        """`-verbose`, under the name that all other commands use."""
        return self.verbose


@dataclass(frozen=True, kw_only=True)
class Predicting(Printing, Messages, Columns):
    """The flags of `w2v test`, `w2v predict` and their kin."""

    json: bool = switch(Group.OUTPUT, False, "Print JSON, one object on each line.")
    threads: int | None = like(Resources, "threads")

    @property
    def workers(self) -> int:
        """The number of threads to start."""
        return Resources(threads=self.threads).workers
