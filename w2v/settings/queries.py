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
    """The flags of `w2v analogy`, and most of those of the other commands that list words."""

    top: int = integer(Group.OUTPUT, 40, "How many words to list for each query.", 1)
    among: str | None = text(Group.INPUT, None, "List only the words of this file, which has one on each line.")


@dataclass(frozen=True, kw_only=True)
class Distance(Neighbours):
    """The flags of `w2v distance`."""

    all: bool = switch(Group.INPUT, False, "Answer for every word, in the order of the file.")


@dataclass(frozen=True, kw_only=True)
class Accuracy(Answering):
    """The flags of `w2v accuracy`."""

    questions: str = text(
        Group.INPUT, "-", "The file of questions. A line `a b c d` is a question, and `: name` opens a section.",
        default_text="stdin",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Pooling(Settings):
    """The flag that chooses how a sentence's vector is made."""

    pooling: str = choice(
        Group.OUTPUT, "mean",
        "mean is the mean of a sentence's unit vectors. sif whitens them, and gives frequent words less weight.",
        "mean", "sif",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Lookup(Pooling, Answering):
    """The flags of `w2v vectors`."""

    sentences: bool = switch(Group.OUTPUT, False, "Print one vector for each line, made from those of its words.")

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.sentences, "without -sentences 1", "pooling")


@dataclass(frozen=True, kw_only=True)
class Similarity(Lookup):
    """The flags of `w2v similarity`."""

    sentences: bool = switch(Group.INPUT, False, "The pairs are sentences, with tabs between the columns.")
    column: str | None = text(
        Group.INPUT, None, "The column of the score, by its title or its number from 1.", "NAME|NUMBER",
        default_text="worked out",
    )  # fmt: skip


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
    top: int = integer(Group.OUTPUT, 8, "How many neighbours to show for each word, or words for each topic.", 0, 100)
    log: tuple[str, ...] = text(
        Group.INPUT, None, "Draw the loss curve of this training log instead of a map. Give it once for each run.",
        repeats=True,
    )  # fmt: skip
    font: str | None = text(Group.OUTPUT, None, "Write the labels in the font of this .ttf, .otf or .ttc file.")

    def check(self) -> None:
        super().check()
        self.refuse_idle(bool(self.log), "with -log", "top", "encoding", "encoding_errors")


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
