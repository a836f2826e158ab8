"""The flags of the commands that use finished vectors."""

from dataclasses import dataclass

from w2v.settings.flags import Group, Settings, choice, integer, switch, text
from w2v.settings.general import Decoding, Messages, Ngrams, Printing


@dataclass(frozen=True, kw_only=True)
class Loading(Messages, Decoding):
    """The flags of any command that reads `VECTORS`."""


@dataclass(frozen=True, kw_only=True)
class Answering(Printing, Loading):
    """The flags of a command that prints answers, as text or as JSON."""

    json: bool = switch(Group.OUTPUT, False, "Print JSON, one object on each line.")


@dataclass(frozen=True, kw_only=True)
class Neighbours(Answering):
    """The flags of `w2v distance` and `w2v analogy`."""

    top: int = integer(Group.OUTPUT, 40, "How many words to list for each query.", 1)


@dataclass(frozen=True, kw_only=True)
class Accuracy(Answering):
    """The flags of `w2v accuracy`."""

    questions: str = text(
        Group.INPUT, "-", "The file of questions. A line `a b c d` is a question, and `: name` opens a section.",
        default_text="stdin",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Lookup(Answering):
    """The flags of `w2v vectors`."""

    sentences: bool = switch(
        Group.OUTPUT, False, "Print one vector for each line: the mean of its words' unit vectors."
    )


@dataclass(frozen=True, kw_only=True)
class Saving(Settings):
    """The flag that chooses the format in which vectors are saved."""

    format: str | None = choice(
        Group.OUTPUT, None, "Format of the output.", "text", "binary", "glove", "fasttext", "native", "npy",
        "projector", default_text="binary for .bin, native for .w2v, npy for .npy, projector for .tsv, else text",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Conversion(Saving, Loading):
    """The flags of `w2v convert`."""

    max_vocab: int | None = integer(Group.CHANGES, None, "Keep only the first N words, besides </s>.", 1)
    normalize: bool = switch(Group.CHANGES, False, "Scale every vector to length 1.")
    align: str | None = text(
        Group.CHANGES, None, "Rotate the vectors to match those of this file, using the words that both have.", "OTHER"
    )


@dataclass(frozen=True, kw_only=True)
class Plotting(Loading):
    """The flags of `w2v plot`."""

    output: str | None = text(
        Group.OUTPUT, None, "Write the picture to this file, whose name ends in .png or .svg.", default_text="required"
    )
    top: int = integer(Group.OUTPUT, 8, "How many neighbours to show for each word.", 0, 100)
    log: str | None = text(Group.INPUT, None, "Draw the loss curve of this training log instead of a map of words.")

    def check(self) -> None:
        super().check()
        self.refuse_idle(self.log is not None, "with -log", "top", "encoding", "encoding_errors")


@dataclass(frozen=True, kw_only=True)
class NgramListing(Ngrams, Answering):
    """The flags of `w2v ngrams`."""

    maxn: int = integer(Group.SUBWORDS, 6, "Characters in the longest n-gram.", 1, 1000)
    from_: str | None = text(
        Group.SUBWORDS, None, "Take -minn and -maxn from this model, and print each n-gram's row.", "MODEL"
    )

    def check(self) -> None:
        super().check()
        self.check_lengths()
        self.refuse_idle(bool(self.from_), "with -from, whose model has its own", "minn", "maxn")
        self.refuse_idle(not self.from_, "without -from", "encoding", "encoding_errors")
