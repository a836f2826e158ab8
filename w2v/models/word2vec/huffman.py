"""The Huffman tree of hierarchical softmax, in which frequent words are few decisions from the root."""

import numpy as np

from w2v.arrays import Doubles, Ids, Ints
from w2v.native.jit import kernel
from w2v.native.simd import LANES


def huffman_paths(counts: Ints) -> Ids:
    """A row for each word: its depth, then `2 * node + bit` for each decision from the root down.

    It is the tree of the C tool: the heavier child has bit 1, and on a tie an inner node is merged before a leaf.
    Inner nodes are numbered by falling weight, so the root is 0 and the busiest nodes come first.
    """
    words = len(counts)
    # A count of 0, which a word from a vector file can have, would make the tree a chain.
    lightest_first = np.argsort(-counts, kind="stable")[::-1]
    weights = np.concatenate([np.maximum(counts, 1)[lightest_first], np.zeros(words - 1, np.int64)])
    parents, depths = np.zeros((2, 2 * words - 1), np.int64)
    _merge(weights, parents, depths)
    paths = np.zeros((words + LANES, 1 + depths.max()), np.int32)[:words]  # Kernels read a vector past a path.
    _trace(parents, depths, lightest_first.copy(), paths)
    return paths


def node_totals(paths: Ids, values: Doubles) -> Doubles:
    """For each inner node, the sum of the values of the words under it."""
    totals = np.zeros(max(len(paths) - 1, 0))
    for depth in range(1, paths.shape[1]):
        deep = np.flatnonzero(paths[:, 0] >= depth)
        totals += np.bincount(paths[deep, depth] >> 1, values[deep], len(totals))
    return totals


@kernel
def _merge(weights: Ints, parents: Ints, depths: Ints) -> None:
    """Leaves are sorted and inner nodes arise sorted, so the lightest of all is at the front of one or the other."""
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
def _trace(parents: Ints, depths: Ints, word_of_leaf: Ints, paths: Ids) -> None:
    root = len(parents) - 1
    for leaf in range(len(paths)):
        word, node = word_of_leaf[leaf], leaf
        paths[word, 0] = depths[leaf]
        for depth in range(depths[leaf], 0, -1):
            paths[word, depth] = 2 * (root - (parents[node] >> 1)) + (parents[node] & 1)
            node = parents[node] >> 1
