"""The flags of `w2v supervised` and of the commands that use a classifier, as fastText spells them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from w2v.errors import UsageError
from w2v.settings.corpus import Columns
from w2v.settings.fasttext import FASTTEXT_FLAGS, Classifying, FastTextTraining, Labelled, Quantizing, require_prefix
from w2v.settings.flags import Flag, Group, choice, like, switch, text
from w2v.settings.general import Messages, Resources
from w2v.settings.queries import JsonPrinting
from w2v.settings.training import Epochs, Training

_METRIC = re.compile(r"(?s)(f1)()(?::(.+))?|(precisionAtRecall|recallAtPrecision):(100|\d\d?(?:\.\d+)?)(?::(.+))?")
_BYTES = re.compile(r"(?i)(\d+(?:\.\d+)?)([kmg]?)b?")


class Supervised(Classifying, Labelled, FastTextTraining, Epochs):
    """The flags of `w2v supervised`."""

    model: ClassVar[str] = "supervised"
    ignored: ClassVar[Mapping[str, Flag]] = FASTTEXT_FLAGS

    iter: int = like(Epochs, "iter", help="Passes over the text.", default_text="5 with -lr, or else 5 to 10")
    alpha: float = like(
        FastTextTraining, "alpha", 0.1, help="Train as fastText does, from this learning rate.",
        default_text="none, which trains a linear SVM",
    )  # fmt: skip
    size: int = like(FastTextTraining, "size", default_text="100 with -lr, or else the number of labels")
    loss: str = choice(
        Group.MODEL, "softmax",
        "softmax for one label a line, one-vs-all or ova for several, and hs or ns for speed with very many labels.",
        "softmax", "hs", "ns", "one-vs-all", "ova", default_text="softmax, or without -lr whichever fits the lines",
    )  # fmt: skip
    word_ngrams: int = like(Classifying, "word_ngrams", default_text="1 with -lr or hundreds of labels, or else 2")
    bucket: int = like(FastTextTraining, "bucket", default_text="2000000, or without -lr fewer if they are enough")
    min_count: int = like(FastTextTraining, "min_count", 1)
    minn: int = like(FastTextTraining, "minn", 0, default_text="0, or without -lr 3 or 4 if many words are rare")
    maxn: int = like(FastTextTraining, "maxn", 0, default_text="0, or without -lr 4 if many words are rare")
    window: int = like(
        FastTextTraining, "window", help="Accepted, but has no effect: the context is the whole line.", high=2**31 - 1
    )
    sample: float = like(FastTextTraining, "sample", help="Accepted, but has no effect: no word is subsampled.")
    json: bool = switch(Group.OUTPUT, False, "Print the settings of the finished model as JSON.")

    svm: bool = False
    """Whether to train a linear SVM, and not fastText's network."""
    dropout: float = 0.0
    """The share of a line's features that each step of the SVM leaves out."""
    scaled: bool = False
    """Whether the network takes larger steps for long lines. Only the checkpoints of earlier releases ask for that."""

    @classmethod
    def parse(cls, given: Mapping[str, object], spellings: Mapping[str, str] = {}) -> "Supervised":
        """Return checked settings, with one name for each loss. Without `-lr` they are those of an SVM."""
        settings = super().parse(given, spellings)
        loss = "one-vs-all" if settings.loss == "ova" else settings.loss
        return replace(settings, loss=loss, svm="alpha" not in settings.given)

    @property
    def buckets(self) -> int:
        """The number of hash buckets, which is 0 without n-grams of either kind."""
        return self.bucket if self.maxn or self.word_ngrams > 1 else 0

    @property
    def lines_are_documents(self) -> bool:
        return True

    def ngrams_in(self, tokens: int, length: int) -> int:
        """Return about how many n-grams of either kind a text of `tokens` tokens and `length` bytes has."""
        lengths = min(self.maxn - max(self.minn, 1) + 1, -(-length // tokens)) if self.maxn else 0
        return tokens * (self.word_ngrams - 1) + length * lengths

    def stored(self) -> dict[str, object]:
        stored = super().stored() | {name: getattr(self, name) for name in ("svm", "dropout", "scaled", "label")}
        return {name: value for name, value in stored.items() if name != "lr_update_rate"} | {"bucket": self.buckets}

    def searched(self) -> dict[str, Any]:
        """Return the flags that w2v or autotune may choose, by fastText's names. An SVM's rate is not that of `-lr`."""
        flags = {
            "epoch": self.iter, "lr": None if self.svm else self.alpha, "dim": self.size,
            "wordNgrams": self.word_ngrams, "minn": self.minn, "maxn": self.maxn, "bucket": self.buckets,
            "loss": self.loss,
        }  # fmt: skip
        return flags | ({"dropout": self.dropout, "rate": self.alpha} if self.svm else {})

    def described(self) -> str:
        """Return the kind of training and its flags, for a summary."""
        flags = " ".join(
            f"-{name} {value}" for name, value in self.searched().items() if value and name not in ("dropout", "rate")
        )
        return f"a linear SVM with rate {self.alpha:g}, dropout {self.dropout:g} and {flags}" if self.svm else flags

    def to_shrink(self) -> str:
        """Return the advice for a model that is too large."""
        return self.remedy(["size", "bucket"] if self.buckets else ["size"], ["min_count"])

    def check(self) -> None:
        super().check()
        self.check_lengths()
        self.refuse_idle(self.split_sentences, "on a classifier, whose labels belong to whole lines", "split_sentences")
        if not self.bucket and self.word_ngrams > 1:
            raise UsageError("-bucket 0 leaves no room for n-grams; raise it, or pass -wordNgrams 1")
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


class Quantize(Quantizing, Labelled, Training):
    """The flags of `w2v quantize`."""

    speaks_fasttext: ClassVar[bool] = True
    ignored: ClassVar[Mapping[str, Flag]] = FASTTEXT_FLAGS

    train: str | None = like(Training, "train", help="The labelled text, which only -retrain needs.")
    output: str | None = like(Supervised, "output", help="Read PREFIX.bin and write PREFIX.ftz.")
    iter: int = like(Supervised, "iter", help="Passes over the text, for -retrain.")
    alpha: float = like(
        FastTextTraining, "alpha", help="Retrain as fastText does, from this learning rate.",
        default_text="0.05, but a linear SVM is retrained as one",
    )  # fmt: skip
    label: str = like(Labelled, "label", default_text="the model's, or else __label__")
    seed: int = like(Supervised, "seed")

    def check(self) -> None:
        super().check()
        require_prefix(self.output)
        if self.retrain and self.cutoff and not self.train:
            raise UsageError("-retrain needs the labelled text; name it with -input")

    def for_retraining(self) -> Supervised:
        """Return the settings of `-retrain`."""
        shared = {name: getattr(self, name) for name in ("iter", "alpha", "threads", "seed", "temp_dir", "spellings")}
        return Supervised(given=self.given, svm="alpha" not in self.given, label=self.label, **shared)


class Predicting(JsonPrinting, Messages, Columns):
    """The flags of `w2v test`, `w2v predict` and their kin."""

    speaks_fasttext: ClassVar[bool] = True

    threads: int | None = like(Resources, "threads")

    @property
    def workers(self) -> int:
        """The number of threads to start."""
        return Resources(threads=self.threads).workers


class Testing(Predicting, Labelled):
    """The flags of `w2v test` and `w2v test-label`."""

    label: str = like(Quantize, "label")
    confusion: str | None = text(
        Group.OUTPUT, None, "Also write the confusion matrix: a picture for .png or .svg, and otherwise TSV."
    )
    font: str | None = text(Group.OUTPUT, None, "A font for the labels in the picture of -confusion.", reads=True)

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.confusion, "without -confusion", "font")
        self.refuse_idle(self.confusion_format == "tsv", "unless -confusion is a picture", "font")

    @property
    def confusion_format(self) -> str:
        """The format of `-confusion`, by its suffix."""
        return next((each for each in ("png", "svg") if str(self.confusion).lower().endswith(f".{each}")), "tsv")
