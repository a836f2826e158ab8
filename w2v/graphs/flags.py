"""The flags of `w2v walks`, which are also the keywords of `w2v.walks`."""

from w2v.errors import UsageError
from w2v.settings.corpus import Tables
from w2v.settings.flags import Group, integer, like, number, switch, text
from w2v.settings.general import Messages, Printing, Resources


class WalkSettings(Messages, Tables, Resources):
    """The flags that say how the edges are read and how they are walked."""

    walks: int = integer(Group.MODEL, 10, "Number of walks that start at each node.", 1, 10**9)
    length: int = integer(Group.MODEL, 80, "Number of nodes in a walk.", 2, 10**6)
    p: float = number(Group.MODEL, 1, "node2vec's p. A step back has its weight divided by this.", 1e-9, 10**9)
    q: float = number(
        Group.MODEL, 1, "node2vec's q. A step away from the previous node's neighbours has its weight divided by this.",
        1e-9, 10**9,
    )  # fmt: skip
    seed: int = integer(Group.MODEL, 1, "Seed of the random numbers. It gives the same walks on any threads.", 0)
    directed: bool = switch(Group.INPUT, False, "Follow an edge only from its first node to its second.")
    source: str | None = text(Group.INPUT, None, "For a table: the column of each edge's first node.", "NAME")
    target: str | None = text(Group.INPUT, None, "For a table: the column of each edge's second node.", "NAME")
    weight: str | None = text(Group.INPUT, None, "For a table: the column of each edge's weight.", "NAME")
    delimiter: str | None = like(
        Tables, "delimiter", help="What stands between the fields of a row.", default_text="that of the first rows"
    )
    temp_dir: str | None = like(Resources, "temp_dir", help="Folder for the scratch files of reading a table.")

    def check(self) -> None:
        super().check()
        if self.columns and not (self.source and self.target):
            raise UsageError("a table needs both -source and -target, which name the columns of the two nodes")
        if len(set(self.columns)) < len(self.columns):
            raise UsageError("-source, -target and -weight need a different column each")
        self.refuse_idle(not self.columns, "without -source and -target", "quoted", "where", "temp_dir")
        if "header" in self.given and self.header and not self.columns:
            raise UsageError("-header 1 needs -source and -target, which name the columns of the two nodes")

    @property
    def columns(self) -> list[str]:
        """The columns of a table that hold the edges. A plain list of edges has none."""
        return [name for name in (self.source, self.target, self.weight) if name]


class WalkPrinting(WalkSettings, Printing):
    """The flags of `w2v walks`."""
