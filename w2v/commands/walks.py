"""Prepare text."""

from w2v.cli.command import command, required
from w2v.graphs.flags import WalkPrinting


@command(
    WalkPrinting,
    "EDGES...",
    "w2v walks edges.txt | w2v train - -cbow 0 -window 10 -min-count 1 -iter 1 -output nodes.vec\n"
    "w2v walks calls.csv -source caller -target callee -weight minutes -directed 1 -q 0.5",
)
def walks(settings: WalkPrinting, arguments: list[str]) -> None:
    """Turn a graph into text to train on, as DeepWalk and node2vec do.

    Prints random walks, one on each line. A row of EDGES is two node names and perhaps a weight, between spaces, tabs
    or commas, and # starts a comment. For a table with a header, name the columns with -source and -target.
    """
    paths = required(arguments, "EDGES", optional=None)

    from w2v.formats.output import Outputs
    from w2v.graphs.rows import file_blocks
    from w2v.graphs.walks import Walks

    with Outputs(paths) as outputs, outputs.add(settings.output, "lines").open() as stream:
        stream.writelines(Walks(file_blocks(paths, settings), settings).text())
