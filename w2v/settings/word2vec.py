"""The flags of `w2v train`."""

from dataclasses import dataclass
from typing import ClassVar

from w2v.errors import UsageError
from w2v.settings.engines import Engines
from w2v.settings.flags import ABOVE_ZERO, choice, integer, number, switch, text
from w2v.settings.subwords import Subwords

LONGEST_WINDOW = 1000


@dataclass(frozen=True, kw_only=True)
class Word2VecSettings(Subwords, Engines):
    model: ClassVar[str] = "word2vec"

    cbow: bool = switch(
        True, "1 predicts a word from the mean of its context (CBOW), 0 from each word of it (skip-gram)."
    )
    window: int = integer(5, "Farthest context word. Each position draws its reach from 1 to this.", 1, LONGEST_WINDOW)
    context: str = choice(
        "both", "Which side is the context. line is the whole line, of at most 1,000 words.",
        "both", "left", "right", "line",
    )  # fmt: skip
    sample: float = number(1e-3, "Thin out words whose share of the corpus is above about this. 0 keeps all.", 0)
    alpha: float | None = number(
        None, "Learning rate at the start.", ABOVE_ZERO, 1_000_000, default_text="0.05 for CBOW, 0.025 for skip-gram"
    )
    hs: bool = switch(False, "Use hierarchical softmax. For that alone, add -negative 0.")
    negative: int = integer(5, "Noise words for each prediction. 0 turns negative sampling off.", 0, 1000)
    ns_exponent: float = number(0.75, "Noise words are drawn by their count to this power.", -10, 10)
    share_negatives: bool = switch(True, "0 draws new noise words for every prediction, as the C tool does.")
    softmax: bool = switch(False, "Use the exact softmax in place of -hs and -negative. For small vocabularies.")
    init: str | None = text(None, "Start from this model or vector file. It may also be the output.")
    freeze: bool = switch(False, "Hold the vectors of -init fixed, and learn only the new words.")
    valid: str | None = text(None, "Report the loss on this text after each epoch.", "CORPUS")
    device: str = choice("cpu", "Where to train. cuda is an NVIDIA GPU, and needs the gpu extra.", "cpu", "cuda")

    def check(self) -> None:
        super().check()
        if self.device != "cpu" and self.deterministic:
            raise UsageError("-deterministic 1 cannot hold with -device cuda, since a GPU adds in any order; keep one")
        if self.device != "cpu" and self.mpi:
            raise UsageError("-mpi 1 trains on CPUs, not on -device cuda; keep one")
        self.refuse_idle(not self.init, "without -init", "freeze")
        self.refuse_idle(bool(self.init), "with -init, whose words come first", "read_vocab")
        if not self.init:
            self.check_mode()

    def check_mode(self) -> None:
        """The checks that have to wait for the settings which `-init` hands down."""
        self.check_lengths()
        if not (self.hs or self.negative or self.softmax):
            raise UsageError("-hs 0 -negative 0 leaves nothing to learn from; pass -hs 1, or -negative above 0")
        self.refuse_idle(not self.negatives, "without negative sampling", "ns_exponent", "share_negatives")
        self.refuse_idle(not self.maxn, "unless -maxn is above 0", "minn", "bucket")
        if self.vectors != "input" and not self.has_output_vectors:
            raise UsageError(
                f"-vectors {self.vectors} needs an output vector for each word, and -hs 1 -negative 0 has none"
            )
        if self.freeze and self.vectors != "input":
            raise UsageError(f"-freeze holds only the input vectors, not -vectors {self.vectors}; pass -vectors input")
        if self.layout == "fasttext" and self.uses_tree and self.negatives:
            raise UsageError("-format fasttext holds one objective; pass -negative 0 or -hs 0")
        if self.layout == "fasttext" and self.vectors != "input":
            raise UsageError(f"-format fasttext has no room for -vectors {self.vectors}; pass -vectors input")

    def stored(self) -> dict[str, object]:
        return super().stored() | {"alpha": self.rate}

    @property
    def buckets(self) -> int:
        return self.bucket if self.maxn else 0

    @property
    def rate(self) -> float:
        return self.alpha or (0.05 if self.cbow else 0.025)

    @property
    def negatives(self) -> int:
        return 0 if self.softmax else self.negative

    @property
    def uses_tree(self) -> bool:
        return self.hs and not self.softmax

    @property
    def has_output_vectors(self) -> bool:
        return self.softmax or self.negative > 0

    @property
    def reach(self) -> int:
        """The farthest that a context word can be."""
        return LONGEST_WINDOW if self.context == "line" else self.window
