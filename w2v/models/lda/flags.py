"""The flags of `w2v lda` and `w2v topics`."""

from typing import ClassVar

from w2v.settings.corpus import Columns
from w2v.settings.flags import Group, integer, like, number, text
from w2v.settings.general import Resources
from w2v.settings.queries import Answering
from w2v.settings.training import Epochs, ModelTraining


class LdaSettings(Epochs, ModelTraining):
    """The flags of `w2v lda`."""

    model: ClassVar[str] = "lda"
    size_flag: ClassVar[str] = "topics"

    topics: int = integer(Group.MODEL, 50, "Number of topics.", 2, 10_000)
    iter: int = like(Epochs, "iter", 500, help="Number of sweeps over the corpus.")
    alpha: float | None = number(
        Group.MODEL, None, "Each topic's prior count in a document. A lower one gives a document fewer topics.", 1e-6,
        1000, default_text="learned for each topic",
    )  # fmt: skip
    eta: float | None = number(
        Group.MODEL, None, "Each word's prior count in a topic.", 1e-6, 1000, default_text="learned"
    )
    skip_top: int | None = integer(
        Group.VOCABULARY, None, "Leave out this many of the most frequent words. 0 keeps all.", 0,
        default_text="those that are in too many documents to tell them apart",
    )  # fmt: skip
    stop_words: str | None = text(
        Group.VOCABULARY, None, "Leave out the words of this file, which has one on each line.", reads=True
    )

    @property
    def lines_are_documents(self) -> bool:
        return True

    def vector_size(self, words: int) -> int:
        return self.topics


class TopicListing(Answering, Columns):
    """The flags of `w2v topics`."""

    top: int = integer(Group.OUTPUT, 10, "How many words to list for each topic.", 1)
    threads: int | None = like(Resources, "threads")
