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
from w2v.jit.simd import LANES, bit_signs, store, store_row_addresses
from w2v.sgd.factors import Factors, copy_factors, look_up
from w2v.sgd.hot_rows import Matrix, worker_row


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
    """A row of zeros, for the entries of a list that hold no target yet."""
    rates: Factors
    """Each output's factor on the learning rate. The last one also serves all later outputs."""
    depth_rates: Factors = None
    """The factor for the nodes at each depth of the tree, and a vector more. It is None only if `rates` is."""


class Targets(NamedTuple):
    """The rows against which one prediction is scored."""

    rows: Ints
    """The address of each. More addresses follow them in memory, to fill the last tile."""
    signs: Floats
    """+1 for a right answer and -1 for a wrong one."""
    rates: Factors
    """The factor on each one's learning rate."""


def empty_targets(objective: Objective, capacity: int) -> Targets:
    """Allocate lists with room for `capacity` targets."""
    rows, signs, rates = zero_buffers((1, 2 * capacity), (1, capacity), (1, capacity))
    addresses = rows[0].view(np.int64)
    addresses[:], rates[:] = objective.filler.ctypes.data, 1
    return Targets(addresses, signs[0], None if objective.rates is None else rates[0])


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
def list_targets(objective: Objective, output: int, negatives: Ids, targets: Targets, at: int) -> int:
    """Write the targets for predicting `output` from entry `at` on, and return where they end."""
    if len(objective.paths):
        at = _list_path(objective, objective.paths[np.uint64(output)], targets, at)
    if len(negatives):
        at = _put(objective, output, np.float32(1), targets, at)
        for index in range(len(negatives)):
            keep_rolled()
            # As in the C tool, a draw of the output itself is skipped and not drawn again.
            at = _put(objective, negatives[index], -np.float32(negatives[index] != output), targets, at)
    if objective.softmax:
        for other in range(objective.first_output, len(objective.outputs.shared)):
            keep_rolled()
            at = _put(objective, np.int32(other), np.float32(1 if other == output else -1), targets, at)
    return at


@inlined
def _list_path(objective: Objective, path: Ids, targets: Targets, at: int) -> int:
    """List the nodes of a path, and return where they end. It works in whole vectors, and so writes a few more."""
    nodes = objective.nodes
    layout = (len(nodes.copies), address(nodes.copies), address(nodes.shared), nodes.shared.strides[0])
    for first in range(0, path[0], LANES):
        keep_rolled()
        store_row_addresses(row_address(targets.rows, at + first), row_address(path, 1 + first), layout)
        store(address(targets.signs), at + first, bit_signs(row_address(path, 1 + first)))
        copy_factors(objective.depth_rates, first, targets.rates, at + first)
    return int(at + path[0])


@inlined
def _put(objective: Objective, output: Any, sign: np.float32, targets: Targets, at: int) -> int:
    """Write one output as the target at entry `at`, and return the next entry."""
    targets.rows[np.uint64(at)], targets.signs[np.uint64(at)] = worker_row(objective.outputs, output), sign
    look_up(objective.rates, output, targets.rates, at)
    return at + 1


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
