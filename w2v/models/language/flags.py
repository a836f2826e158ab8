"""The flags of `w2v lm`, `w2v nnlm` and `w2v perplexity`."""

from typing import ClassVar

from w2v.errors import UsageError
from w2v.settings.corpus import Columns, Reading
from w2v.settings.flags import ABOVE_ZERO, Group, integer, like, number, switch, text
from w2v.settings.general import Memory, Resources
from w2v.settings.queries import Answering
from w2v.settings.training import Epochs, ModelTraining, Training

_SAVE_MODEL = "Also write the model in a form that perplexity opens at once."


class NgramSettings(Training, Reading, Memory):
    """The flags of `w2v lm`."""

    model: ClassVar[str] = "ngram"

    order: int = integer(Group.MODEL, 3, "Words in the longest n-gram.", 1, 6)
    prune: tuple[int, ...] = integer(
        Group.MODEL, None,
        "A count for each order, as in -prune 0 0 1: n-grams seen no more often are dropped. The last count "
        "serves all higher orders.", 0, repeats=True,
    )  # fmt: skip
    min_count: int = like(Reading, "min_count", 1, help="Words seen less often become <unk>.")
    save_vocab: str | None = like(ModelTraining, "save_vocab")
    output: str | None = text(
        Group.OUTPUT, None, "Write the ARPA file here.", default_text="the corpus's name with .arpa"
    )
    save_model: str | None = text(Group.OUTPUT, None, _SAVE_MODEL)

    def check(self) -> None:
        super().check()
        if len(self.prune) > self.order:
            raise UsageError(f"-prune has {len(self.prune)} numbers, and -order {self.order} takes at most as many")
        if list(self.prune) != sorted(self.prune):
            raise UsageError("the numbers of -prune must not fall, since a kept n-gram needs its shorter ones")

    @property
    def thresholds(self) -> list[int]:
        """`-prune` with a number for every order."""
        return [*self.prune, *(self.prune[-1:] or (0,)) * self.order][: self.order]


class NeuralSettings(Epochs, ModelTraining):
    """The flags of `w2v nnlm`."""

    model: ClassVar[str] = "nnlm"

    order: int = integer(Group.MODEL, 5, "Words that the network sees: the predicted one and those before it.", 2, 20)
    size: int = integer(Group.MODEL, 100, "Dimensions of a word's vector.", 1, 10_000, fasttext="dim")
    hidden: int = integer(Group.MODEL, 400, "Units of the tanh layer.", 1, 10_000)
    iter: int = like(Epochs, "iter", 10)
    alpha: float = number(Group.TRAINING, 0.003, "Learning rate at the start.", ABOVE_ZERO, 1_000_000, fasttext="lr")
    dropout: float = number(
        Group.TRAINING, 0.2, "Share of the inputs and units that each example loses. Use 0 for a large corpus.", 0, 0.9
    )
    min_count: int = like(NgramSettings, "min_count")
    init: str | None = text(
        Group.TRAINING, None, "Start from the word vectors of this file.", reads=True, fasttext="pretrainedVectors"
    )
    valid: str | None = text(
        Group.TRAINING,
        None,
        "Stop once the perplexity of this text no longer falls, and keep the best epoch.",
        "CORPUS",
        reads=True,
    )

    def vector_size(self, words: int) -> int:
        return self.size


class PerplexitySettings(Answering, Columns):
    """The flags of `w2v perplexity`."""

    lines: bool = switch(Group.OUTPUT, False, "Print `log10 probability<TAB>perplexity` for each line.")
    mix: str | None = text(Group.MODEL, None, "Average each word's probability with that of this model.", "OTHER")
    weight: float = number(Group.MODEL, 0.5, "The share of -mix in that average.", 0, 1)
    save_model: str | None = text(Group.OUTPUT, None, _SAVE_MODEL)
    threads: int | None = like(Resources, "threads")

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.mix, "without -mix", "weight")

    @property
    def workers(self) -> int:
        """The number of threads to start."""
        return Resources(threads=self.threads).workers
