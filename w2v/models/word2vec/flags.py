"""The flags of `w2v train`, and those of `w2v skipgram` and `w2v cbow`, which run it as fastText would."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from w2v.errors import UsageError
from w2v.models.word2vec.presets import CLASSIC, RECIPES, Recipe
from w2v.settings.fasttext import FASTTEXT_FLAGS, FastTextTraining
from w2v.settings.flags import ABOVE_ZERO, Flag, Group, choice, integer, like, number, switch, text
from w2v.settings.general import Subwords
from w2v.settings.training import Epochs, Replicas, VectorTraining

_EPOCHS_HELP = "Number of epochs, which are passes over the corpus. A small corpus gets more than the default."
_MAX_RATE_OF_SHARED_NEGATIVES = 0.15
"""Shared negatives take larger steps, so skip-gram with them diverges at rates at which fastText still trains."""


class Word2VecSettings(Replicas, VectorTraining, Subwords):
    """The flags of `w2v train`."""

    model: ClassVar[str] = "word2vec"

    cbow: bool = switch(
        Group.MODEL, True,
        "1 is CBOW, which predicts a word from the mean of its context. 0 is skip-gram, which uses each context word.",
    )  # fmt: skip
    window: int = like(
        VectorTraining, "window",
        help="Greatest distance to a context word. Each word draws its own window at random, from 1 to this.",
    )  # fmt: skip
    context: str = choice(
        Group.MODEL, "both", "Which side of a word is its context. line takes all of its line, as for baskets.",
        "both", "left", "right", "line",
    )  # fmt: skip
    iter: int = like(Epochs, "iter", help=_EPOCHS_HELP)
    sample: float = like(FastTextTraining, "sample", 1e-3)
    alpha: float | None = number(
        Group.TRAINING, None, "Learning rate at the start.", ABOVE_ZERO, 1_000_000,
        default_text="0.05 for CBOW, 0.025 for skip-gram", fasttext="lr",
    )  # fmt: skip
    hs: bool = switch(
        Group.MODEL, False, "Use hierarchical softmax. Add -negative 0 to use it without negative sampling."
    )
    negative: int = integer(
        Group.MODEL, 5, "Negative samples for each prediction. 0 turns negative sampling off.", 0, 1000, fasttext="neg"
    )
    ns_exponent: float = number(
        Group.MODEL, 0.75, "Draw negative samples in proportion to their count to this power.", -10, 10
    )
    share_negatives: bool = switch(
        Group.MODEL, True,
        "1 reuses negative samples for several predictions, which is faster. 0 always draws anew, as the C tool does.",
    )  # fmt: skip
    softmax: bool = switch(
        Group.MODEL, False,
        "Use the exact softmax in place of -hs and -negative. It is slow unless the vocabulary is small.",
    )  # fmt: skip
    init: str | None = text(
        Group.TRAINING,
        None,
        "Start from this model or vector file. It may also be the output.",
        reads=True,
        fasttext="pretrainedVectors",
    )
    freeze: bool = switch(Group.TRAINING, False, "Hold the vectors of -init fixed, and learn only the new words.")
    keep_rare: bool = switch(
        Group.VOCABULARY, False,
        "Store the words under -min-count in the model, so that updates count on. They may hold secrets of the corpus.",
    )  # fmt: skip
    valid: str | None = text(
        Group.TRAINING, None, "Report the loss on this text after each epoch.", "CORPUS", reads=True
    )
    device: str = choice(
        Group.HARDWARE, "cpu", "Where to train. cuda is an NVIDIA GPU, and needs the gpu extra.", "cpu", "cuda"
    )
    preset: str = choice(
        Group.TRAINING, "classic",
        "classic is the C tool's recipe. fast reaches its scores in the least time, and best scores highest in about "
        "its time. A preset changes the defaults of other flags.", "classic", "fast", "best",
    )  # fmt: skip
    attention: bool = switch(
        Group.MODEL, False, "Let CBOW learn how much each context word counts, by the word and its offset."
    )

    @classmethod
    def parse(cls, given: Mapping[str, object], spellings: Mapping[str, str] = {}) -> "Word2VecSettings":
        return super().parse(given, spellings).with_preset()

    def with_preset(self, inherited: Iterable[str] = ()) -> "Word2VecSettings":
        """Return these settings with the preset's defaults for the flags that were neither given nor `inherited`."""
        needs_inputs = self.freeze or self.layout == "fasttext" or not self.has_output_vectors
        kept = {*self.given, *inherited} | ({"vectors"} if needs_inputs else set())
        defaults: dict[str, Any] = {name: value for name, value in self.recipe.flags.items() if name not in kept}
        return replace(self, **defaults)

    @property
    def recipe(self) -> Recipe:
        """What `-preset` stands for."""
        return RECIPES.get((self.preset, self.cbow, self.uses_tree), CLASSIC)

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
        """Refuse flags of the model that do not go together. With `-init`, call this once its flags are merged in."""
        self.check_lengths()
        if not (self.hs or self.negative or self.softmax):
            raise UsageError("-hs 0 -negative 0 leaves nothing to learn from; pass -hs 1, or -negative above 0")
        if self.preset != "classic" and self.softmax:
            raise UsageError(f"-preset {self.preset} has no recipe for -softmax; keep one")
        if self.attention and not self.cbow:
            raise UsageError("-attention 1 weighs the context of CBOW, and skip-gram takes no mean; pass -cbow 1")
        if self.attention and self.context == "line":
            raise UsageError("-attention 1 learns a weight for each offset, which -context line ignores; keep one")
        if self.attention and self.device != "cpu":
            raise UsageError("-device cuda has no -attention 1; use -device cpu, or -attention 0")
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
        """Return the flags that shape the vectors, with the default of `-alpha` filled in."""
        return super().stored() | {"alpha": self.rate}

    @property
    def buckets(self) -> int:
        return self.bucket if self.maxn else 0

    @property
    def rate(self) -> float:
        """The learning rate at the start."""
        return self.alpha or (0.05 if self.cbow else 0.025)

    @property
    def negatives(self) -> int:
        """The number of negative samples for each prediction, which is 0 with the exact softmax."""
        return 0 if self.softmax else self.negative

    @property
    def uses_tree(self) -> bool:
        """Whether hierarchical softmax is in use."""
        return self.hs and not self.softmax

    @property
    def has_output_vectors(self) -> bool:
        """Whether each word has an output vector, which hierarchical softmax alone does not give it."""
        return self.softmax or self.negative > 0


class FastTextSettings(FastTextTraining):
    """The flags of `w2v skipgram` and `w2v cbow`."""

    ignored: ClassVar[Mapping[str, Flag]] = FASTTEXT_FLAGS

    iter: int = like(Epochs, "iter", help=_EPOCHS_HELP)
    mpi: bool = like(Replicas, "mpi")
    deterministic: bool = like(Replicas, "deterministic")

    def for_training(self, cbow: bool) -> Word2VecSettings:
        """Return the settings of `w2v train` that mean the same, and that spell their flags as this command does."""
        flags = {name: getattr(self, name) for name in self.flags().keys() & Word2VecSettings.flags().keys()}
        flags |= {"cbow": cbow, "format": "fasttext", "hs": self.loss == "hs", "softmax": self.loss == "softmax"}
        flags |= {"output": self.output and f"{self.output}.bin"}
        flags |= {"ns_exponent": 0.5} if self.loss == "ns" else {"negative": 0}
        # The others stay unset, so that pretrained vectors can supply them, and none is refused as having no effect.
        kept = self.given | {"window", "sample", "alpha", "seed", "maxn", "negative", "ns_exponent"}
        kept = (kept | {"cbow", "format", "hs", "softmax"}) - (set() if self.maxn else {"minn", "bucket"})
        flags = {name: flags[name] for name in flags.keys() & kept}
        if not cbow and self.loss == "ns" and self.alpha > _MAX_RATE_OF_SHARED_NEGATIVES:
            flags["share_negatives"] = False
        settings = Word2VecSettings.parse(flags, self.spellings)
        return settings if self.init else replace(settings, given=settings.given - ({"sample"} - self.given))
