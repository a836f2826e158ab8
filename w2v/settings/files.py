"""The flags of the commands that convert and plot a file of vectors."""

from dataclasses import dataclass

from w2v.settings.flags import Group, Settings, choice, integer, switch, text
from w2v.settings.queries import Loading
from w2v.settings.suffixes import BY_SUFFIX, VECTOR_FORMATS


@dataclass(frozen=True, kw_only=True)
class Saving(Settings):
    """The flag that chooses the format in which vectors are saved."""

    format: str | None = choice(Group.OUTPUT, None, "Format of the output.", *VECTOR_FORMATS, default_text=BY_SUFFIX)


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
