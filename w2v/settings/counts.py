"""The flags of `w2v glove` and `w2v lsa`, the two models that learn from counts."""

from dataclasses import dataclass
from typing import ClassVar

from w2v.errors import UsageError
from w2v.settings.flags import ABOVE_ZERO, Group, choice, integer, like, number, switch
from w2v.settings.general import Resources
from w2v.settings.training import Engines, Epochs, OutputSettings
from w2v.settings.word2vec import LONGEST_WINDOW


@dataclass(frozen=True, kw_only=True)
class Memory(Resources):
    """The flag of a command whose counts may outgrow the memory."""

    memory: float = number(
        Group.HARDWARE, 2, "Memory for the counts, in GB. What does not fit goes to scratch files.", ABOVE_ZERO,
        1_000_000,
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class CountSettings(Memory, OutputSettings):
    """The flags for counting which words occur near each other."""

    window: int = integer(
        Group.MODEL, 5, "Greatest distance between a word and a word of its context.", 1, LONGEST_WINDOW
    )


@dataclass(frozen=True, kw_only=True)
class GloveSettings(Engines, CountSettings):
    """The flags of `w2v glove`."""

    model: ClassVar[str] = "glove"

    vectors: str = like(OutputSettings, "vectors", "sum")
    window: int = like(CountSettings, "window", 15)
    iter: int = like(Epochs, "iter", 15)
    eta: float = number(Group.TRAINING, 0.05, "Learning rate.", ABOVE_ZERO, 1_000_000)
    alpha: float = number(
        Group.MODEL, 0.75, "A count below -x-max has the weight (count / x-max) to this power.", 0, 10
    )
    x_max: float = number(
        Group.MODEL, 10, "Counts of at least this have the full weight of 1.", ABOVE_ZERO, 1_000_000_000
    )
    grad_clip: float = number(
        Group.TRAINING, 100, "Clip each component of a vector's gradient to this size.", ABOVE_ZERO, 1_000_000_000
    )
    symmetric: bool = switch(
        Group.MODEL, True, "1 counts a pair of words in both orders, and 0 only with the earlier word first."
    )
    distance_weighting: bool = switch(
        Group.MODEL, True, "1 counts two words that are d apart as 1/d, and 0 counts them as 1."
    )

    def stored(self) -> dict[str, object]:
        """Return the flags that shape the vectors. GloVe's files name `-deterministic` only where it was on."""
        return {name: value for name, value in super().stored().items() if name != "deterministic" or value}


@dataclass(frozen=True, kw_only=True)
class LsaSettings(CountSettings):
    """The flags of `w2v lsa`."""

    model: ClassVar[str] = "lsa"

    matrix: str = choice(
        Group.MODEL, "ppmi", "The matrix to factorise: ppmi is words by context words, and tfidf is words by lines.",
        "ppmi", "tfidf",
    )  # fmt: skip

    def check(self) -> None:
        super().check()
        self.refuse_idle(self.matrix == "tfidf", "with -matrix tfidf, whose context is the line", "window")
        if self.matrix == "tfidf" and self.vectors != "input":
            raise UsageError(
                f"-vectors {self.vectors} needs a context vector for each word, and -matrix tfidf has none"
            )
