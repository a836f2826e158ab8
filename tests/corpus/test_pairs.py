from collections import Counter

import numpy as np
import pytest

from w2v.corpus.pairs import PairTable
from w2v.errors import Error
from w2v.system import machine


def test_counts_stay_exact_as_the_table_grows_and_for_the_largest_ids():
    random = np.random.default_rng(1)
    ids = np.array([*range(60), 2**16, 2**31 - 1], np.int32)
    table, expected = PairTable(), Counter()
    for length in (0, 1, 10, 100, 1000, 10_000):
        firsts, seconds = random.choice(ids, (2, length))
        table.add(firsts, seconds)
        expected.update(pair for pair in zip(firsts.tolist(), seconds.tolist(), strict=True) if all(pair))
    listed = np.column_stack(table.pairs()).tolist()
    assert sorted(listed) == sorted([*pair, count] for pair, count in expected.items())


def test_a_pair_is_held_in_its_own_order_and_never_with_a_sentence_end():
    table = PairTable()
    table.add(np.int32([1, 2, 0]), np.int32([2, 0, 0]))
    assert table.holds(np.int32([1, 2, 2, 0]), np.int32([2, 1, 0, 0])).tolist() == [True, False, False, False]


def test_more_pairs_than_memory_holds_are_refused(monkeypatch):
    monkeypatch.setattr(machine, "memory_bytes", lambda: 1000)
    ids = np.arange(100, dtype=np.int32)
    with pytest.raises(Error, match="counting the pairs of words needs"):
        PairTable().add(ids, ids)
