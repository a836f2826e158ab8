"""The flags of the commands that convert and plot a file of vectors."""

from w2v.settings.flags import Group, choice, integer, like, switch, text
from w2v.settings.queries import Loading, Pooling
from w2v.settings.suffixes import BY_SUFFIX, VECTOR_FORMATS
from w2v.settings.training import VectorTraining


class Saving(Pooling):
    """The flags that choose the format in which vectors are saved."""

    format: str | None = choice(
        Group.OUTPUT, None, "Format of the output. model2vec is a folder, and needs the model2vec extra.",
        *VECTOR_FORMATS, "model2vec", default_text=BY_SUFFIX,
    )  # fmt: skip

    def check(self) -> None:
        super().check()
        self.refuse_idle(self.format != "model2vec", "without -format model2vec", "pooling")


class Conversion(Saving, Loading):
    """The flags of `w2v convert`."""

    classes: int = like(VectorTraining, "classes")
    max_vocab: int | None = integer(Group.CHANGES, None, "Keep only the first N words, besides </s>.", 1)
    normalize: bool = switch(Group.CHANGES, False, "Scale every vector to length 1.")
    align: str | None = text(
        Group.CHANGES, None, "Rotate the vectors to match those of this file, using the words that both have.", "OTHER"
    )

    def check(self) -> None:
        super().check()
        self.refuse_idle(self.classes > 0, "with -classes", "format")


class Plotting(Loading):
    """The flags of `w2v plot`."""

    output: str | None = text(
        Group.OUTPUT, None, "Write the picture to this file, whose name ends in .png or .svg.", default_text="required"
    )
    top: int = integer(Group.OUTPUT, 8, "Neighbours to show for each word, or words for each part of a chart.", 0, 100)
    log: tuple[str, ...] = text(
        Group.INPUT, None, "Draw the loss curve of this training log instead of a map. Give it once for each run.",
        repeats=True,
    )  # fmt: skip
    font: str | None = text(Group.OUTPUT, None, "Write the labels in the font of this .ttf, .otf or .ttc file.")

    def check(self) -> None:
        super().check()
        self.refuse_idle(bool(self.log), "with -log", "top", "encoding", "encoding_errors")
