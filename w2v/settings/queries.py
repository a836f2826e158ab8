"""Flags of the commands that use finished vectors."""

from dataclasses import dataclass

from w2v.settings.flags import Settings, choice, integer, switch, text
from w2v.settings.general import Decoding, Messages, Printing


@dataclass(frozen=True, kw_only=True)
class Loading(Messages, Decoding):
    """Any command that reads `VECTORS`."""


@dataclass(frozen=True, kw_only=True)
class Answering(Printing, Loading):
    json: bool = switch(False, "Print one JSON object a line.")


@dataclass(frozen=True, kw_only=True)
class Neighbours(Answering):
    top: int = integer(40, "How many words to list for each query.", 1)


@dataclass(frozen=True, kw_only=True)
class Accuracy(Answering):
    questions: str = text("-", "The questions: `: name` opens a section, `a b c d` is one.", default_text="stdin")


@dataclass(frozen=True, kw_only=True)
class Lookup(Answering):
    sentences: bool = switch(False, "Print one vector for each line: the mean of its words' unit vectors.")


@dataclass(frozen=True, kw_only=True)
class Saving(Settings):
    format: str | None = choice(
        None, "The layout to write.", "text", "binary", "glove", "fasttext", "native", "npy", "projector",
        default_text="binary for .bin, native for .w2v, npy for .npy, projector for .tsv, else text",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Conversion(Saving, Loading):
    max_vocab: int | None = integer(None, "Keep only the first N words, besides </s>.", 1)
    normalize: bool = switch(False, "Scale every vector to length 1.")
    align: str | None = text(None, "Rotate the vectors onto these, by the words that both have.", "OTHER")


@dataclass(frozen=True, kw_only=True)
class Plotting(Loading):
    output: str | None = text(None, "The picture: a name that ends in .png or .svg.", default_text="required")
    top: int = integer(8, "How many neighbours to show for each word.", 0, 100)
    log: str | None = text(None, "Draw the loss curve of this training log, and no map.")

    def check(self) -> None:
        super().check()
        self.refuse_idle(self.log is not None, "with -log", "top", "encoding", "encoding_errors")
