"""The flags of the commands that use finished vectors."""

from typing import Any

from w2v.settings.corpus import Columns
from w2v.settings.flags import Group, Settings, choice, integer, like, switch, text
from w2v.settings.general import Decoding, Messages, Ngrams, Printing
from w2v.settings.suffixes import names_json


class Loading(Messages, Decoding):
    """The flags of any command that reads `VECTORS`."""


class JsonPrinting(Printing):
    """The flags of a command that prints text, or JSON if that is asked for or if the name of `-output` says so."""

    json: bool = switch(Group.OUTPUT, False, "Print JSON, one object on each line.")

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        if "json" not in self.given and names_json(self.output):
            vars(self)["json"] = True


class Answering(JsonPrinting, Loading):
    """The flags of a command that opens a model and prints answers."""


class Neighbours(Answering):
    """The flags of `w2v analogy`, and most of those of the other commands that list words."""

    top: int = integer(Group.OUTPUT, 40, "How many words to list for each query.", 1)
    among: str | None = text(Group.INPUT, None, "List only the words of this file, which has one on each line.")


class NeighbourLists(Neighbours):
    """The flags of a command that can also list the results for every word."""

    all: bool = switch(Group.INPUT, False, "Answer for every word, in the order of the file.")


class Distance(NeighbourLists):
    """The flags of `w2v distance`."""

    model: str | None = text(
        Group.INPUT, None, "VECTORS are documents that this model has embedded, and a query is a text.", "MODEL"
    )

    def check(self) -> None:
        super().check()
        self.refuse_idle(self.all, "with -all 1", "model")


class Comparison(Answering):
    """The flags of `w2v compare`."""

    top: int = integer(Group.OUTPUT, 10, "How many neighbours of each word are compared.", 1)
    baseline: str | None = text(
        Group.INPUT, None,
        "A's corpus trained with another -seed. Rank by the change beyond what seeds cause at that frequency.", "A2",
    )  # fmt: skip


class Accuracy(Answering):
    """The flags of `w2v accuracy`."""

    questions: str = text(
        Group.INPUT, "-", "The file of questions. A line `a b c d` is a question, and `: name` opens a section.",
        default_text="stdin",
    )  # fmt: skip


class Pooling(Settings):
    """The flag that chooses how a sentence's vector is made."""

    pooling: str = choice(
        Group.OUTPUT, "mean",
        "mean is the mean of a sentence's unit vectors. sif whitens them, and gives frequent words less weight.",
        "mean", "sif",
    )  # fmt: skip


class Sentences(Pooling, Answering):
    """The flags of a command that takes words or sentences."""

    sentences: bool = switch(Group.OUTPUT, False, "Give one vector for each line, made from those of its words.")

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.sentences, "without -sentences 1", "pooling")


class Lookup(Columns, Sentences):
    """The flags of `w2v vectors`."""

    input: str = text(Group.INPUT, "-", "With -sentences 1: the file or folder of the text.", default_text="stdin")
    id_column: str | None = text(
        Group.INPUT, None, "Name each document by this column.", "NAME", default_text="its line number, from 1"
    )
    output: str = like(
        Printing, "output", help="Write the results to this file. With -sentences 1 it is a vector file of documents."
    )

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.sentences, "without -sentences 1", "input", "column", "delimiter", "as_text")
        self.refuse_idle(not self.column, "without -column", "id_column")
        self.refuse_idle(bool(self.group_by), "with -group-by", "id_column")

    @property
    def names_text(self) -> bool:
        """Whether a flag says which text is read."""
        return "input" in self.given or self.is_table


class Similarity(Sentences):
    """The flags of `w2v similarity`."""

    sentences: bool = switch(Group.INPUT, False, "The pairs are sentences, with tabs between the columns.")
    column: str | None = text(
        Group.INPUT, None, "The column of the score, by its title or its number from 1.", "NAME|NUMBER",
        default_text="worked out",
    )  # fmt: skip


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
