"""The flags of `w2v annotate`."""

from w2v.errors import UsageError
from w2v.settings.corpus import Tables
from w2v.settings.flags import Group, like, switch, text
from w2v.settings.general import Messages, Resources
from w2v.settings.queries import Pooling


class AnnotateSettings(Messages, Pooling, Tables, Resources):
    """The flags of `w2v annotate`."""

    model: tuple[str, ...] = text(
        Group.MODEL, None, "Add the field NAME from the model in FILE. Give it once for each model.", "NAME=FILE",
        repeats=True, default_text="required",
    )  # fmt: skip
    score: tuple[str, ...] = text(
        Group.MODEL, None, "Make a classifier's field NAME the probability of this label.", "NAME=LABEL", repeats=True
    )
    column: str = text(Group.INPUT, "text", "The field that holds the text. a.b is a nested field.", "NAME")
    output: str = text(
        Group.OUTPUT, "-", "Write the records to this file, or those of a folder to this folder.", "PATH",
        default_text="stdout",
    )  # fmt: skip
    keep: str | None = text(
        Group.OUTPUT, None,
        "Keep only the records for which this SQL on old and new fields holds, such as \"lang_score > 0.65\".",
        "CONDITION",
    )  # fmt: skip
    rejected: str | None = text(Group.OUTPUT, None, "Write the records that -keep leaves out here.", "PATH")
    mpi: bool = switch(
        Group.HARDWARE, False, "Share a folder's files among the ranks of mpiexec or srun. Needs the mpi extra."
    )
    temp_dir: str | None = like(Resources, "temp_dir", help="Folder for the copy of a Parquet file that is piped.")

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.keep, "without -keep", "rejected")
        if not self.models:
            raise UsageError("no model is given; name a new field and its model, as in -model lang=lid.176.ftz")
        if dotted := [name for name in self.models if "." in name]:
            raise UsageError(f"-model cannot add {dotted[0]!r}, since a dot names a nested field; write _ for it")
        if unknown := [name for name in self.labels if name not in self.models]:
            raise UsageError(f"-score names {unknown[0]!r}, and no -model does; use one of {', '.join(self.models)}")

    @property
    def models(self) -> dict[str, str]:
        """The file of each model, by the name of its field."""
        return _by_name("-model", self.model, "FILE, as in lang=lid.176.ftz")

    @property
    def labels(self) -> dict[str, str]:
        """The label that `-score` asks for, by the name of its field."""
        return _by_name("-score", self.score, "LABEL, as in quality=good")

    @property
    def destinations(self) -> list[str]:
        """Where the kept records go, and then the others if they are written too."""
        return [self.output, self.rejected] if self.rejected else [self.output]


def _by_name(flag: str, pairs: tuple[str, ...], shape: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        if not name.strip() or not value:
            raise UsageError(f"{flag} takes NAME={shape}, not {pair!r}")
        if name in values:
            raise UsageError(f"{flag} names {name!r} twice; give each field a -model with a name of its own")
        values[name] = value
    return values
