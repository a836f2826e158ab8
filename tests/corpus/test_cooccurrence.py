import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpora import as_text, settings_and_corpus
from tests.naive_counts import pair_counts, random_sentences
from w2v.corpus.cooccurrence import WindowSpec, map_partitions, partition_count, partition_rows
from w2v.corpus.spilling import Budget

WHOLE = 10**6


def counted(sentences, window, segment=WHOLE, threads=1, **flags):
    """The cells as a dictionary, in the order in which they were delivered."""
    _, corpus = settings_and_corpus(as_text(sentences), **flags)
    words = corpus.vocabulary.words
    partitions = map_partitions(lambda partition: partition, corpus, window, Budget(segment, 0, threads, None))
    cells = [
        cell
        for partition in partitions
        for cell in zip(partition.rows, partition.columns, partition.counts, strict=True)
    ]
    found = {(words[row], words[column]): count for row, column, count in cells}
    assert len(found) == len(cells)
    return found


def test_the_worked_example():
    half = {("a", "a"): 1, ("b", "a"): 2, ("c", "a"): 4 / 3, ("c", "b"): 1 / 2}
    assert counted(["abac"], WindowSpec(15, lower=True)) == half
    assert counted(["abac"], WindowSpec(15)) == half | {(b, a): count for (a, b), count in half.items()}


@given(
    sentences=st.lists(st.text("aaabbcdefghijklmnopqrstuvwxyz", min_size=1, max_size=30), min_size=1, max_size=6),
    window=st.builds(WindowSpec, st.integers(1, 22), st.booleans(), st.booleans(), st.just(False)),
    segment=st.integers(1, 40) | st.just(WHOLE),
    threads=st.integers(1, 3),
)
def test_counts_equal_exact_fractions_however_the_work_is_split(sentences, window, segment, threads):
    assert counted(sentences, window, segment, threads) == pair_counts(sentences, *window[:3])


def test_spills_and_threads_change_neither_counts_nor_order_with_a_long_window():
    sentences, window = random_sentences(200, 10, longest=80), WindowSpec(1000)
    whole = counted(sentences, window)
    assert list(counted(sentences, window, segment=30, threads=3).items()) == list(whole.items())
    assert whole == pytest.approx(pair_counts(sentences, 1000), rel=1e-5)


def test_threads_that_each_index_a_part_of_the_text_find_the_same_counts():
    sentences = random_sentences(10, 200)
    assert counted(sentences, WindowSpec(3), segment=500, threads=4) == pair_counts(sentences, 3)


def test_unknown_words_vanish_before_distances_are_measured():
    assert counted(["axb", "ayzb"], WindowSpec(1, symmetric=False), min_count=2) == {("a", "b"): 2}


def test_many_spills_share_one_file():
    _, corpus = settings_and_corpus(as_text(random_sentences(20, 100)))
    before = len(os.listdir("/dev/fd"))
    during = map_partitions(lambda _: len(os.listdir("/dev/fd")), corpus, WindowSpec(2), Budget(10, 0, 1, None))
    assert max(during) <= before + 1


@pytest.mark.parametrize("words", [2, 3, 17, 18, 19, 1000, 70_000])
def test_partitions_hold_every_word_once_and_none_is_empty(words):
    partitions = [partition_rows(partition, words) for partition in range(partition_count(words))]
    assert all(map(len, partitions))
    assert np.array_equal(np.sort(np.concatenate(partitions)), np.arange(1, words))
