"""`w2v.walks`: the random walks of a graph, for `w2v.train`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import nullcontext
from typing import Any

import numpy as np

from w2v import report
from w2v.corpus.blocks import spelled
from w2v.errors import Error, UsageError
from w2v.graphs.flags import WalkSettings
from w2v.graphs.rows import cell_blocks, file_blocks
from w2v.graphs.walks import Walks
from w2v.settings.corpus import Tables
from w2v.vectors.terms import is_collection


def walks(edges: Any, **flags: object) -> Walks:
    """Return the walks of `w2v walks` as lists of names, which can be read any number of times.

    `edges` is a path, an iterable of (node, node) or (node, node, weight), a data frame, or a graph of networkx. Flags
    are those of the command, as keywords: `length=40`. For a data frame, `source`, `target` and `weight` name columns.
    """
    is_networkx = hasattr(edges, "is_directed") and callable(getattr(edges, "edges", None))
    settings = WalkSettings.parse({"directed": edges.is_directed() if is_networkx else None, **flags})
    if is_networkx and settings.directed and not edges.is_directed():
        raise UsageError("the edges of this graph have no direction to follow; leave out directed=, or pass a DiGraph")
    if is_file := isinstance(edges, str | os.PathLike):
        blocks = file_blocks([os.fspath(edges)], settings)
    else:
        settings.refuse_idle(not hasattr(edges, "columns"), "on edges that are no table", "source", "target", "weight")
        settings.refuse_idle(True, "on edges that are no file", *Tables.flags())
        rows = edges.edges(data="weight", default=1) if is_networkx else _rows(edges, settings.columns)
        blocks = cell_blocks(_cells(rows), "edge")
    with report.showing_in_thread(settings.debug) if "debug" in settings.given else nullcontext():
        return Walks(blocks, settings, is_file)


def _rows(edges: Any, columns: list[str]) -> Iterator[Any]:
    """Return the rows of a data frame or of any other collection of edges."""
    if hasattr(edges, "columns"):
        labels = {str(label): label for label in edges.columns}
        if not columns or not labels.keys() >= set(columns):
            raise UsageError(f"pass source= and target= with two of the data frame's columns: {', '.join(labels)}")
        return zip(*(edges[labels[name]] for name in columns), strict=True)
    if isinstance(edges, Set) and callable(edges):
        edges = edges()  # networkx's `edges`. Those of a multigraph would otherwise yield their keys as weights.
    elif not is_collection(edges) or isinstance(edges, Mapping) or hasattr(edges, "tocoo"):
        raise UsageError(f"the edges are a {type(edges).__name__}; pass a path, or pairs of nodes such as [('a', 'b')]")
    return (row for row in edges)


def _cells(rows: Iterable[Any]) -> Iterator[list[str]]:
    """Yield the rows as text. A whole number has no decimals, since an array with weights makes floats of its ids."""
    for number, row in enumerate(rows, 1):
        if not is_collection(row) or isinstance(row, Mapping):
            raise Error(f"edge {number:,} is a {type(row).__name__}; pass each as (node, node) or (node, node, weight)")
        cells = list(row)
        if len(cells) == 3 and isinstance(cells[2], Mapping):  # The attributes that networkx gives with an edge.
            cells[2] = cells[2].get("weight", 1)
        if any(map(is_collection, cells)):
            raise Error(f"edge {number:,} is {cells!r}; name each node by one string or number")
        whole = (int(cell) if isinstance(cell, float | np.floating) and cell.is_integer() else cell for cell in cells)
        yield [spelled(cell, f"edge {number}") for cell in whole]
