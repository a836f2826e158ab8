"""The flags of `w2v lsa`."""

from typing import ClassVar

from w2v.errors import UsageError
from w2v.settings.flags import Group, choice
from w2v.settings.general import Memory
from w2v.settings.training import VectorTraining


class LsaSettings(VectorTraining, Memory):
    """The flags of `w2v lsa`."""

    model: ClassVar[str] = "lsa"

    matrix: str = choice(
        Group.MODEL, "ppmi", "The matrix to factorise: ppmi is words by context words, and tfidf is words by lines.",
        "ppmi", "tfidf",
    )  # fmt: skip

    @property
    def lines_are_documents(self) -> bool:
        return self.matrix == "tfidf"

    def check(self) -> None:
        super().check()
        self.refuse_idle(self.matrix == "tfidf", "with -matrix tfidf, whose context is the line", "window")
        if self.matrix == "tfidf" and self.vectors != "input":
            raise UsageError(
                f"-vectors {self.vectors} needs a context vector for each word, and -matrix tfidf has none"
            )
