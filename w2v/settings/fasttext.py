"""The flags of the commands that mirror fastText's trainers, with fastText's defaults."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from w2v.errors import UsageError
from w2v.settings.corpus import Columns, Counting
from w2v.settings.flags import ABOVE_ZERO, Flag, Group, Settings, choice, integer, like, number, switch, text
from w2v.settings.general import Subwords
from w2v.settings.training import Epochs, Training, VectorTraining

LABEL_PREFIX = "__label__"

L = TypeVar("L", bound="Labelled")


class FastTextTraining(Subwords, Training):
    """The flags that `skipgram`, `cbow` and `supervised` all use."""

    speaks_fasttext: ClassVar[bool] = True

    train: str | None = like(Training, "train", default_text="required")
    output: str | None = text(Group.OUTPUT, None, "Write PREFIX.bin and PREFIX.vec.", "PREFIX", default_text="required")
    size: int = like(VectorTraining, "size", help="Dimensions of a vector.", words=())
    window: int = like(VectorTraining, "window")
    iter: int = like(Epochs, "iter")
    min_count: int = like(Counting, "min_count")
    alpha: float = number(Group.TRAINING, 0.05, "Learning rate at the start.", ABOVE_ZERO, 1_000_000, fasttext="lr")
    lr_update_rate: int = integer(
        Group.TRAINING, 100, "Accepted, but has no effect: the learning rate falls with every word.", 1,
        fasttext="lrUpdateRate",
    )  # fmt: skip
    loss: str = choice(
        Group.MODEL, "ns", "The objective: negative sampling, hierarchical softmax or the exact softmax.", "ns", "hs",
        "softmax",
    )  # fmt: skip
    negative: int = integer(Group.MODEL, 5, "Negative samples for each prediction.", 1, 1000, fasttext="neg")
    maxn: int = like(Subwords, "maxn", 6)
    sample: float = number(
        Group.TRAINING, 1e-4, "Subsample words whose share of the corpus is above about this. 0 keeps every word.", 0,
        fasttext="t",
    )  # fmt: skip
    seed: int = like(VectorTraining, "seed", 0)
    init: str | None = text(
        Group.TRAINING, None, "Start from these vectors. Their words join the vocabulary.", reads=True,
        fasttext="pretrainedVectors",
    )  # fmt: skip
    save_output: bool = switch(
        Group.OUTPUT, False, "Also write the output matrix as PREFIX.output.", default_text="off", fasttext="saveOutput"
    )

    def check(self) -> None:
        super().check()
        require_prefix(self.output)


class Labelled(Columns):
    """The flags of a command that reads texts with their labels."""

    label: str = text(Group.INPUT, LABEL_PREFIX, "A token that starts with this is a label.", "PREFIX")
    label_column: str | None = text(
        Group.INPUT,
        None,
        "Take the labels from this column. A list is several, and spaces in a label become _.",
        "NAME",
    )

    def check(self) -> None:
        super().check()
        if self.label_column and (not self.column or self.column == self.label_column):
            raise UsageError("-label-column names the column of the labels; name that of the text with -column")
        self.refuse_idle(bool(self.group_by), "with -group-by", "label_column")

    def for_model(self: L, settings: Mapping[str, Any]) -> L:
        """Return these flags with the prefix of labels that a model's `settings` have, unless `-label` is given."""
        return self if "label" in self.given else replace(self, label=settings.get("label", self.label))


class Classifying(Settings):
    """The flags that only `supervised` uses."""

    word_ngrams: int = integer(
        Group.MODEL, 1, "Also learn from runs of words, of up to this length.", 1, 100, fasttext="wordNgrams"
    )
    label: str = like(Labelled, "label")
    min_count_label: int = integer(
        Group.VOCABULARY, 0, "Keep labels seen at least this often.", 0, fasttext="minCountLabel"
    )
    autotune_validation: str | None = text(
        Group.AUTOTUNE, None, "Search for the flags that score best on this file. Those that are given stay fixed.",
        reads=True,
    )  # fmt: skip
    autotune_duration: float = number(Group.AUTOTUNE, 300, "Seconds to search for.", ABOVE_ZERO)
    autotune_metric: str = text(
        Group.AUTOTUNE, "f1", "f1, precisionAtRecall:PERCENT or recallAtPrecision:PERCENT, each perhaps with :LABEL.",
        "METRIC",
    )  # fmt: skip
    autotune_predictions: int = integer(Group.AUTOTUNE, 1, "Labels to predict for a line. -1 is all.", -1)
    autotune_modelsize: str | None = text(
        Group.AUTOTUNE, None, "Write PREFIX.ftz, of at most this many bytes, such as 2M.", "SIZE"
    )


class Quantizing(Settings):
    """The flags that only `quantize` uses."""

    cutoff: int = integer(Group.CHANGES, 0, "Keep only this many of the words and n-grams. 0 keeps all.", 0)
    retrain: bool = switch(Group.CHANGES, False, "After a -cutoff, train what is left again on -input.")
    qnorm: bool = switch(Group.CHANGES, False, "Quantize each vector's length apart from its direction.")
    qout: bool = switch(Group.CHANGES, False, "Quantize the labels' vectors too.")
    dsub: int = integer(Group.CHANGES, 2, "How many dimensions share one byte.", 1, 10_000)


FASTTEXT_FLAGS: Mapping[str, Flag] = {
    **FastTextTraining.flags(),
    **Classifying.flags(),
    **Quantizing.flags(),
    "loss": Flag(Group.MODEL, str, None, "", "NAME"),
}
"""fastText takes all of these in each of its four training commands, so scripts pass one set of flags to all."""


def require_prefix(prefix: str | None) -> None:
    """Refuse an `-output` that ends in a folder, where the files would get hidden names such as `.bin`."""
    if prefix and os.path.basename(prefix) in ("", ".", ".."):
        example = os.path.join(prefix, "model")
        raise UsageError(f"-output takes the start of the files' names, and {prefix} is a folder; pass {example}")


def require_output(prefix: str | None) -> str:
    """Return `-output`, which the commands need and a Python caller does not."""
    if not prefix:
        raise UsageError("-output is missing; -output model writes model.bin and model.vec")
    return prefix
