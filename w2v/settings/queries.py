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
class NeighbourLists(Neighbours):
    """The flags of a command that can also list the results for every word."""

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
