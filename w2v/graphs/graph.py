"""A graph as sorted lists of neighbours, whose memory is linear in the number of edges."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Ids, Ints
from w2v.jit.compiler import kernel

UNWEIGHTED: Doubles = np.zeros(0)
"""What stands for the weights of edges that all weigh 1."""
_NODES_AT_ONCE = 1 << 12


class Edges(NamedTuple):
    """Some edges between numbered nodes."""

    sources: Ids
    targets: Ids
    weights: Doubles


class Graph(NamedTuple):
    """The edges that leave node `n` lead to `neighbours[offsets[n] : offsets[n + 1]]`, which are in rising order."""

    offsets: Ints
    neighbours: Ids
    cumulative: Doubles
    """For each edge, its weight plus those of its node's earlier edges. It is empty if all edges weigh 1."""


def build_graph(parts: list[Edges], nodes: int, directed: bool) -> Graph:
    """Return the graph of some edges, and empty `parts` so that the edges are never held more than twice.

    An edge that is given twice stays twice, so its weights add up. The lists are sorted by two counting sorts, first by
    target and then by source.
    """
    weighted = any(len(part.weights) for part in parts)
    leaving, arriving = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    for edges in (edges for part in parts for edges in _directions(part, directed)):
        np.add.at(leaving, edges.sources, 1)
        np.add.at(arriving, edges.targets, 1)

    def reversed_edges() -> Iterable[Edges]:
        while parts:
            yield from map(_reversed, _directions(parts.pop(), directed))

    graph = _grouped(map(_reversed, _listed(_grouped(reversed_edges(), arriving, weighted))), leaving, weighted)
    if weighted:
        _accumulate(graph)
    return graph


def _reversed(edges: Edges) -> Edges:
    return Edges(edges.targets, edges.sources, edges.weights)


def _directions(edges: Edges, directed: bool) -> list[Edges]:
    """Return the edges, and unless they are `directed` also their reverses. A loop is its own reverse."""
    if directed:
        return [edges]
    kept = edges.sources != edges.targets
    return [edges, Edges(edges.targets[kept], edges.sources[kept], edges.weights[kept[: len(edges.weights)]])]


def _grouped(parts: Iterable[Edges], degrees: Ints, weighted: bool) -> Graph:
    """Return the edges grouped by source, in the order given, and with plain weights in place of cumulative ones."""
    offsets = np.concatenate([[0], np.cumsum(degrees)])
    graph = Graph(offsets, np.empty(offsets[-1], np.int32), np.ones(offsets[-1] if weighted else 0))
    free = offsets[:-1].copy()
    for edges in parts:
        _place(edges, free, graph)
    return graph


def _listed(graph: Graph) -> Iterable[Edges]:
    """Yield the edges that `_grouped` has placed, in the order of their sources."""
    for first in range(0, len(graph.offsets) - 1, _NODES_AT_ONCE):
        offsets = graph.offsets[first : first + _NODES_AT_ONCE + 1]
        sources = np.repeat(np.arange(first, first + len(offsets) - 1, dtype=np.int32), np.diff(offsets))
        yield Edges(sources, graph.neighbours[offsets[0] : offsets[-1]], graph.cumulative[offsets[0] : offsets[-1]])


@kernel
def _place(edges: Edges, free: Ints, graph: Graph) -> None:
    """Put each edge at the next `free` position of its source."""
    for edge in range(len(edges.sources)):
        at = free[edges.sources[edge]]
        free[edges.sources[edge]] += 1
        graph.neighbours[at] = edges.targets[edge]
        if len(edges.weights):
            graph.cumulative[at] = edges.weights[edge]


@kernel
def _accumulate(graph: Graph) -> None:
    """Replace each node's weights by their running sums."""
    for node in range(len(graph.offsets) - 1):
        for at in range(graph.offsets[node] + 1, graph.offsets[node + 1]):
            graph.cumulative[at] += graph.cumulative[at - 1]
