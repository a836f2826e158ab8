"""The flags of `w2v glove` and `w2v lsa`, the two models that learn from counts."""

from dataclasses import dataclass
from typing import ClassVar

from w2v.errors import UsageError
from w2v.settings.engines import Engines
from w2v.settings.flags import ABOVE_ZERO, choice, integer, like, number, switch
from w2v.settings.results import Epochs, OutputSettings
from w2v.settings.word2vec import LONGEST_WINDOW


@dataclass(frozen=True, kw_only=True)
class CountSettings(OutputSettings):
    window: int = integer(5, "Farthest context word.", 1, LONGEST_WINDOW)
    memory: float = number(2, "GB for the counts. What does not fit goes to scratch files.", ABOVE_ZERO, 1_000_000)


@dataclass(frozen=True, kw_only=True)
class GloveSettings(Engines, CountSettings):
    model: ClassVar[str] = "glove"

    vectors: str = like(OutputSettings, "vectors", "sum")
    window: int = like(CountSettings, "window", 15)
    iter: int = like(Epochs, "iter", 15)
    eta: float = number(0.05, "Learning rate.", ABOVE_ZERO, 1_000_000)
    alpha: float = number(0.75, "A count below -x-max has the weight (count / x-max) to this power.", 0, 10)
    x_max: float = number(10, "Counts from this up have full weight.", ABOVE_ZERO, 1_000_000_000)
    grad_clip: float = number(100, "Limit on each number of a vector's gradient.", ABOVE_ZERO, 1_000_000_000)
    symmetric: bool = switch(True, "0 counts a pair in one order only, the earlier word first.")
    distance_weighting: bool = switch(True, "Two words d apart count 1/d. With 0 they count 1.")

    def stored(self) -> dict[str, object]:
        """Return the flags that shape the vectors. GloVe's files name `-deterministic` only where it was on."""
        return {name: value for name, value in super().stored().items() if name != "deterministic" or value}


@dataclass(frozen=True, kw_only=True)
class LsaSettings(CountSettings):
    model: ClassVar[str] = "lsa"

    matrix: str = choice("ppmi", "What is factorised: word by context word, or word by line.", "ppmi", "tfidf")

    def check(self) -> None:
        super().check()
        self.refuse_idle(self.matrix == "tfidf", "with -matrix tfidf, whose context is the line", "window")
        if self.matrix == "tfidf" and self.vectors != "input":
            raise UsageError(
                f"-vectors {self.vectors} needs a context vector for each word, and -matrix tfidf has none"
            )
