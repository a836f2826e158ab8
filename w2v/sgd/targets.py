"""The objectives, which only decide against which output vectors a prediction is scored.

negative sampling      the right output, and a few drawn as noise        (Mikolov et al. 2013b)
hierarchical softmax   the inner nodes on its path in a Huffman tree     (Morin and Bengio 2005)
softmax                every output
"""

from typing import Any, NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import keep_rolled, part
from w2v.jit.rows import address, row_address, zero_buffers
from w2v.jit.simd import LANES, TILE, bit_signs, splat, store, store_row_addresses
from w2v.sgd.private import Matrix, worker_row


class Objective(NamedTuple):
    """The output side of a model. It may use a tree, negatives, both, or the softmax."""

    outputs: Matrix
    """A row for each output, for negative sampling and the softmax."""
    nodes: Matrix
    """A row for each inner node of the tree."""
    paths: Ids
    """The result of `huffman_paths`, or no rows without hierarchical softmax."""
    negatives: int
    softmax: bool
    first_output: int
    """Outputs before this one are never predicted, and so are left out of the softmax."""
    filler: Floats
    """A row of zeros, to fill the last tile with."""
    rates: Floats
    """Each output's factor on the learning rate. The last one also serves all later outputs."""


class Targets(NamedTuple):
    """The rows against which one prediction is scored."""

    rows: Ints
    """The address of each. More addresses follow them in memory, to fill the last tile."""
    signs: Floats
    """+1 for a right answer and -1 for a wrong one. Zeros fill the last vector."""
    rates: Floats
    """The factor on each one's learning rate."""


def empty_targets(capacity: int) -> Targets:
    """Allocate lists of so many targets."""
    rows, signs, rates = zero_buffers((1, 2 * capacity), (1, capacity), (1, capacity))
    rates[:] = 1
    return Targets(rows[0].view(np.int64), signs[0], rates[0])


@inlined
def some_targets(targets: Targets, start: int, stop: int) -> Targets:
    """Return a part of the lists."""
    return Targets(part(targets.rows, start, stop), part(targets.signs, start, stop), part(targets.rates, start, stop))


def target_capacity(objective: Objective) -> int:
    """Return the length of lists that `list_targets` cannot overrun. It writes whole vectors past the last target."""
    sampled = objective.negatives + 1 if objective.negatives else 0
    scored = len(objective.outputs.shared) if objective.softmax else sampled
    return scored + int(objective.paths.shape[1]) - 1 + 2 * LANES


@inlined
def list_targets(objective: Objective, output: int, negatives: Ids, targets: Targets) -> int:
    """Write the targets for predicting `output`, and return how many there are.

    The rarest rows come last, where a caller that prefetches can find them.
    """
    count = _list_path(objective.nodes, objective.paths[np.uint64(output)], targets) if len(objective.paths) else 0
    if len(negatives):
        count = _put(objective.outputs, objective.rates, output, np.float32(1), targets, count)
        for negative in negatives:
            keep_rolled()
            # As in the C tool, a draw of the output itself is skipped and not drawn again.
            count = _put(objective.outputs, objective.rates, negative, -np.float32(negative != output), targets, count)
    if objective.softmax:
        for other in range(objective.first_output, len(objective.outputs.shared)):
            keep_rolled()
            sign = np.float32(1 if other == output else -1)
            count = _put(objective.outputs, objective.rates, np.int32(other), sign, targets, count)
    for spare in range(TILE - 1):
        targets.rows[np.uint64(count + spare)] = address(objective.filler)
    store(address(targets.signs), count, splat(0))
    return count


@inlined
def _list_path(nodes: Matrix, path: Ids, targets: Targets) -> int:
    """List the nodes of a path and return their number. It works in whole vectors, and so writes a few more."""
    layout = (len(nodes.copies), address(nodes.copies), address(nodes.shared), nodes.shared.strides[0])
    for first in range(0, path[0], LANES):
        keep_rolled()
        store_row_addresses(row_address(targets.rows, first), row_address(path, 1 + first), layout)
        store(address(targets.signs), first, bit_signs(row_address(path, 1 + first)))
        store(address(targets.rates), first, splat(1))
    return int(np.int64(path[0]))


@inlined
def _put(outputs: Matrix, rates: Floats, output: Any, sign: np.float32, targets: Targets, index: int) -> int:
    """Write one output as the target at `index`, and return the next index."""
    at = np.uint64(index)
    targets.rows[at], targets.signs[at], targets.rates[at] = worker_row(outputs, output), sign, rate_of(rates, output)
    return index + 1


@inlined
def rate_of(rates: Floats, row: int) -> np.float32:
    """Return a row's factor on the learning rate. Rare rows share the last entry, so the table stays in the cache."""
    return np.float32(rates[np.uint64(min(row, len(rates) - 1))])


def huffman_paths(counts: Ints) -> Ids:
    """Return a row for each output: its depth in the Huffman tree, then `2 * node + bit` for each step down.

    It is the tree of the C tool: the heavier child has bit 1, and on a tie an inner node is merged before a leaf.
    Inner nodes are numbered by falling weight, so the root is 0 and the busiest nodes come first.
    """
    outputs = len(counts)
    # A count of 0, which a word from a vector file can have, would make the tree a chain.
    lightest_first = np.argsort(-counts, kind="stable")[::-1]
    weights = np.concatenate([np.maximum(counts, 1)[lightest_first], np.zeros(outputs - 1, np.int64)])
    parents, depths = np.zeros((2, 2 * outputs - 1), np.int64)
    _build_tree(weights, parents, depths)
    paths = np.zeros((outputs + LANES, 1 + depths.max()), np.int32)[:outputs]  # Kernels read a vector past a path.
    _trace_paths(parents, depths, lightest_first.copy(), paths)
    return paths


def node_totals(paths: Ids, values: Doubles) -> Doubles:
    """Return for each inner node the sum of the values of the outputs under it."""
    totals = np.zeros(max(len(paths) - 1, 0))
    for depth in range(1, paths.shape[1]):
        deep = np.flatnonzero(paths[:, 0] >= depth)
        totals += np.bincount(paths[deep, depth] >> 1, values[deep], len(totals))
    return totals


@kernel
def _build_tree(weights: Ints, parents: Ints, depths: Ints) -> None:
    """Join the two lightest nodes until one is left, and record each node's parent and depth.

    Leaves are sorted and inner nodes arise sorted, so the lightest of all is at the front of one list or the other.
    """
    leaves = (len(weights) + 1) // 2
    leaf, inner = 0, leaves
    for node in range(leaves, len(weights)):
        for bit in range(2):
            if leaf < leaves and (inner == node or weights[leaf] < weights[inner]):
                child, leaf = leaf, leaf + 1
            else:
                child, inner = inner, inner + 1
            weights[node] += weights[child]
            parents[child] = 2 * node + bit
    for node in range(len(weights) - 2, -1, -1):
        depths[node] = depths[parents[node] >> 1] + 1


@kernel
def _trace_paths(parents: Ints, depths: Ints, output_of_leaf: Ints, paths: Ids) -> None:
    """Fill in each output's row of `paths` by climbing from its leaf to the root."""
    root = len(parents) - 1
    for leaf in range(len(paths)):
        output, node = output_of_leaf[leaf], leaf
        paths[output, 0] = depths[leaf]
        for depth in range(depths[leaf], 0, -1):
            paths[output, depth] = 2 * (root - (parents[node] >> 1)) + (parents[node] & 1)
            node = parents[node] >> 1
