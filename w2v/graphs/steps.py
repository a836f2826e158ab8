"""The steps of DeepWalk (Perozzi, Al-Rfou and Skiena 2014) and of node2vec (Grover and Leskovec 2016).

A walk that has come from t to v goes on to x with a probability in proportion to weight(v, x) * bias, where the bias is

    1 / p   if x is t,
    1       if an edge leads from t to x,
    1 / q   otherwise.

A table of these probabilities would need the sum of the squared degrees. So x is drawn by weight alone and accepted
by its bias, as in KnightKing (Yang et al. 2019), which gives the same law and needs no table.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Bits, Doubles, Ids
from w2v.graphs.graph import Graph
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import either
from w2v.jit.random import below, random_bits

ENDED = -1
"""What fills a walk after a node that no edge leaves."""
_SPARE_TRIALS = 8
_EDGES_IN_A_WORD = 8


class Bias(NamedTuple):
    """node2vec's p and q, with two summaries of the graph that spare most trials a search through a node's edges."""

    p: float
    q: float
    edge_filter: Bits
    """A Bloom filter of the edges, which shows of most pairs of nodes that they are none."""
    heaviest: Doubles
    """For each node, the greatest weight that leads to one neighbour."""


def bias_of(graph: Graph, p: float, q: float) -> Bias:
    """Return the bias for a graph. Its summaries are empty if p and q are 1, since no trial is made then."""
    words, nodes = (0, 0) if p == q == 1 else (len(graph.neighbours) // _EDGES_IN_A_WORD + 1, len(graph.offsets) - 1)
    bias = Bias(float(p), float(q), np.zeros(words, np.uint64), np.zeros(nodes))
    _summarize(graph, bias)
    return bias


@kernel
def _summarize(graph: Graph, bias: Bias) -> None:
    for node in range(len(bias.heaviest)):
        start = first = graph.offsets[node]
        for at in range(start, graph.offsets[node + 1]):
            word, mask = _filter_bits(bias, node, graph.neighbours[at])
            bias.edge_filter[word] |= mask
            if graph.neighbours[at] != graph.neighbours[first]:
                first = at
            bias.heaviest[node] = max(bias.heaviest[node], _weight(graph, start, first, at + 1))


@kernel
def take_steps(graph: Graph, bias: Bias, key: np.uint64, first: int, walks: Ids) -> None:
    """Fill each row of `walks` from the node in its first column. The rows are the walks numbered from `first` on.

    All walks take one step before any takes the next, so that their waits for memory overlap.
    """
    for step in range(1, walks.shape[1]):
        step_key = random_bits(key, step)
        for walk in range(len(walks)):
            node, bits = walks[walk, step - 1], random_bits(step_key, first + walk)
            if node == ENDED or graph.offsets[node] == graph.offsets[node + 1]:
                walks[walk, step] = ENDED
            elif step == 1 or bias.p == bias.q == 1:
                walks[walk, step] = _by_weight(graph, node, _fraction(bits))
            else:
                walks[walk, step] = _by_rejection(graph, bias, walks[walk, step - 2], node, bits)


@inlined
def _by_weight(graph: Graph, node: int, fraction: float) -> int:
    """Return the neighbour that lies at a `fraction` of the node's total weight."""
    start, stop = graph.offsets[node], graph.offsets[node + 1]
    if not len(graph.cumulative):
        return int(graph.neighbours[start + int(fraction * (stop - start))])
    mark = fraction * graph.cumulative[stop - 1]
    return int(graph.neighbours[_first_not_below(graph.cumulative, start, stop, mark)])


@inlined
def _by_rejection(graph: Graph, bias: Bias, previous: int, node: int, key: np.uint64) -> int:
    """Return the node after `previous` and `node`.

    A trial picks a point under a `ceiling` over all edges, and succeeds if it is also under its edge's bias. A small p
    would raise the ceiling for all, so what the way back has above it is an `excess` area of its own. Once the trials
    have cost as much as going through all edges, that is done instead, which bounds the time for any p and q.
    """
    start, stop = graph.offsets[node], graph.offsets[node + 1]
    floor, ceiling, total = min(1, 1 / bias.q), max(1, 1 / bias.q), _weight(graph, start, start, stop)
    excess = max(0, 1 / bias.p - ceiling)
    highest = ceiling + excess * bias.heaviest[node] / total
    for trial in range(stop - start + _SPARE_TRIALS):
        height = _fraction(random_bits(key, 2 * trial + 1)) * highest
        if height < ceiling:
            drawn = _by_weight(graph, node, _fraction(random_bits(key, 2 * trial + 2)))
            if (drawn != previous and height < floor) or height < _factor(graph, bias, previous, drawn):
                return drawn
        else:
            back = _first_not_below(graph.neighbours, start, stop, previous)
            after = _first_not_below(graph.neighbours, start, stop, previous + 1)
            if height < ceiling + excess * _weight(graph, start, back, after) / total:
                return previous
    return _by_summing(graph, bias, previous, node, _fraction(random_bits(key, 0)))


@inlined
def _by_summing(graph: Graph, bias: Bias, previous: int, node: int, fraction: float) -> int:
    """Return the neighbour that lies at a `fraction` of the sum of the biased weights."""
    start, stop = graph.offsets[node], graph.offsets[node + 1]
    mark = np.inf
    for _ in range(2):  # The first pass finds the sum, and the second stops at the mark.
        total = 0.0
        for at in range(start, stop):
            total += _weight(graph, start, at, at + 1) * _factor(graph, bias, previous, graph.neighbours[at])
            if total > mark:
                return int(graph.neighbours[at])
        mark = fraction * total
    return int(graph.neighbours[stop - 1])


@inlined
def _factor(graph: Graph, bias: Bias, previous: int, following: int) -> float:
    """Return the bias of going on to `following`."""
    if following == previous:
        return 1 / bias.p
    word, mask = _filter_bits(bias, previous, following)
    if bias.edge_filter[word] & mask != mask:
        return 1 / bias.q
    stop = graph.offsets[previous + 1]
    at = _first_not_below(graph.neighbours, graph.offsets[previous], stop, following)
    return 1.0 if at < stop and graph.neighbours[at] == following else 1 / bias.q


@inlined
def _filter_bits(bias: Bias, source: int, target: int) -> tuple[np.int64, np.uint64]:
    """Return the word of the filter that stands for an edge, and the edge's three bits in it."""
    bits, mask = random_bits(np.uint64(source), target), np.uint64(0)
    for shift in (0, 6, 12):
        mask |= np.uint64(1) << (bits >> np.uint64(shift) & np.uint64(63))
    return below(bits, len(bias.edge_filter)), mask


@inlined
def _weight(graph: Graph, start: int, first: int, stop: int) -> float:
    """Return the total weight of the edges from `first` to before `stop`, of the node whose edges begin at `start`."""
    if not len(graph.cumulative) or first == stop:
        return float(stop - first)
    return float(graph.cumulative[stop - 1] - (graph.cumulative[first - 1] if first > start else 0))


@inlined
def _first_not_below(values: Ids | Doubles, start: int, stop: int, value: float) -> int:
    """Return the first position in a sorted range that holds at least `value`, or else `stop`. It is not empty."""
    length = stop - start
    while length > 1:
        half = length >> 1
        start = either(values[np.uint64(start + half - 1)] < value, start + half, start)
        length -= half
    return start + 1 if values[start] < value else start


@inlined
def _fraction(bits: np.uint64) -> float:
    """Return a number from 0 to just below 1."""
    return float(np.int64(bits >> np.uint64(11)) * 2.0**-53)
