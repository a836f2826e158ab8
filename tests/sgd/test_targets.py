import heapq

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from w2v.sgd.targets import huffman_paths, node_totals

counts_lists = st.lists(st.integers(1, 5) | st.integers(1, 2**40), min_size=2, max_size=60)


def decisions(counts):
    return [[divmod(int(code), 2) for code in path[1 : 1 + path[0]]] for path in huffman_paths(np.array(counts))]


@given(counts_lists)
def test_codes_are_optimal(counts):
    heap, least = sorted(counts), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        least += merged
    assert sum(count * len(path) for count, path in zip(counts, decisions(counts), strict=True)) == least


@given(counts_lists)
def test_codes_are_prefix_free_and_each_prefix_is_one_node(counts):
    paths = decisions(counts)
    codes = ["".join(str(bit) for _, bit in path) for path in paths]
    nodes = {
        (code[:depth], node) for code, path in zip(codes, paths, strict=True) for depth, (node, _) in enumerate(path)
    }
    assert len(set(codes)) == len(codes)
    assert not set(codes) & {prefix for prefix, _ in nodes}
    assert sorted(node for _, node in nodes) == list(range(len(counts) - 1))


def test_the_heavier_child_has_bit_one_and_the_root_comes_first():
    assert decisions([10, 3, 2]) == [[(0, 1)], [(0, 0), (1, 1)], [(0, 0), (1, 0)]]


def test_a_node_has_the_total_of_the_words_under_it():
    assert node_totals(huffman_paths(np.array([10, 3, 2])), np.array([1.0, 20, 300])).tolist() == [321, 320]


def test_words_without_counts_do_not_make_a_chain():
    assert max(map(len, decisions([0] * 1024))) == 10
