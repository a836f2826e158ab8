from collections import Counter
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpora import as_text, settings_and_corpus
from w2v.models.word2vec import companion_counting
from w2v.models.word2vec.companion_counting import count_companions

LINES = st.lists(st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=7), min_size=1, max_size=20)


def naive(lines):
    """The lines of each item, and the lines and the shares of each pair."""
    item_lines, pair_lines, shares = Counter(), Counter(), Counter()
    for items in map(set, lines):
        item_lines.update(items if len(items) > 1 else ())
        for pair in permutations(items, 2):
            pair_lines[pair] += 1
            shares[pair] += 1 / (len(items) - 1)
    return item_lines, pair_lines, shares


def counted(lines, workers=1):
    corpus = settings_and_corpus(as_text(lines))[1]
    words, found = corpus.vocabulary.words, count_companions(corpus, None, workers)
    starts = found.companion_starts
    pairs = [
        (words[row], words[other])
        for row in range(len(words))
        for other in found.companions[starts[row] : starts[row + 1]]
    ]
    return (
        +Counter(dict(zip(words, found.item_lines, strict=True))),
        dict(zip(pairs, found.companion_lines, strict=True)),
        dict(zip(pairs, found.companion_shares, strict=True)),
    )


@given(lines=LINES, workers=st.integers(1, 3))
def test_the_counts_are_those_of_a_plain_loop(monkeypatch, lines, workers):
    monkeypatch.setattr(companion_counting, "_ITEMS_AT_ONCE", 3)
    for found, expected in zip(counted(lines, workers), naive(lines), strict=True):
        assert dict(found) == pytest.approx(dict(expected))


@given(lines=LINES)
def test_an_item_keeps_only_its_best_by_share_and_its_best_by_cosine(monkeypatch, lines):
    monkeypatch.setattr(companion_counting, "KEPT", 2)
    item_lines, pair_lines, shares = naive(lines)
    kept = counted(lines)[1]
    cosines = {pair: count / item_lines[pair[1]] ** 0.5 for pair, count in pair_lines.items()}
    for item in item_lines:
        assert sum(first == item for first, _ in kept) <= 4
        for scores in (shares, cosines):
            best, best_kept = (
                sorted(scores[pair] for pair in pairs if pair[0] == item)[-2:] for pairs in (scores, kept)
            )
            assert best_kept == pytest.approx(best)
