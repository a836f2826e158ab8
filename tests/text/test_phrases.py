from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v.errors import Error
from w2v.settings.corpus import PhraseSettings
from w2v.system import machine
from w2v.text import phrases
from w2v.text.phrases import PairTable


def joined(text, **flags):
    return b"".join(phrases.with_phrases([text.encode()], PhraseSettings.parse(flags))).decode()


def naive(lines, min_count, threshold):
    """One table of spellings for words and pairs alike."""
    counts = Counter(word for line in lines for word in line)
    total = counts.total()
    counts.update(f"{a}_{b}" for line in lines for a, b in pairwise(line))
    text = ""
    for line in lines:
        text, mark = f"{text} {line[0]}", " "
        for a, b in pairwise(line):
            excess, first, second, words = np.float32([counts[f"{a}_{b}"] - min_count, counts[a], counts[b], total])
            passes = min(counts[a], counts[b]) >= min_count and excess / first / second * words > np.float32(threshold)
            mark = "_" if passes and mark == " " else " "
            text += mark + b
        text += "\n"
    return text


words = st.sampled_from(["a", "b", "c", "a_b", "b_c", "a_b_c", "_", "a_", "_b", "</s>_a", "né", "中文"])


@given(
    st.lists(st.lists(words, min_size=1, max_size=40), min_size=1, max_size=6),
    st.integers(0, 3),
    st.sampled_from([0, 0.5, 1, 2]),
    st.sampled_from([1, 3, 1000]),
)
def test_joins_are_those_of_counting_by_spelling(monkeypatch, lines, min_count, threshold, block):
    monkeypatch.setattr(phrases, "_BLOCK_TOKENS", block)
    text = "".join(" ".join(line) + "\n" for line in lines)
    assert joined(text, min_count=min_count, threshold=threshold) == naive(lines, min_count, threshold)


def test_a_score_must_exceed_the_threshold():
    text = "new york\n" * 4  # (4 - 2) / 4 / 4 * 8 = 1
    assert joined(text, min_count=2, threshold=1) == " new york\n" * 4
    assert joined(text, min_count=2, threshold=0.99) == " new_york\n" * 4


@pytest.mark.parametrize("min_count", [0, 1])
def test_a_joined_word_starts_no_phrase(min_count):
    assert joined("a b c d e\n" * 2, min_count=min_count, threshold=0) == " a_b c_d e\n" * 2


def test_pairs_across_a_line_end_neither_count_nor_join():
    text = "new\nyork\n" * 9 + "new york\n"
    assert "_" not in joined(text, min_count=1, threshold=0)


def test_a_token_that_is_already_joined_counts_for_its_pair():
    assert joined("new_york\nnew york\n", min_count=1, threshold=0) == " new_york\n new_york\n"


def test_long_words_stay_whole_and_their_pairs_apart():
    long = "é" * 400
    text = f"{long} {long}a\n" * 2 + f"{long} {long}b\n"
    assert joined(text, min_count=1, threshold=0) == f" {long}_{long}a\n" * 2 + f" {long} {long}b\n"


def test_a_corpus_without_words_is_refused():
    with pytest.raises(Error, match="empty"):
        joined(" \n\n")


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
