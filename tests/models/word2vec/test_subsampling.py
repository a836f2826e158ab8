import numpy as np

from tests.corpora import as_text, settings_and_corpus
from w2v.models.word2vec.subsampling import with_long_lines_shuffled


def test_only_the_lines_that_a_window_cannot_hold_are_shuffled():
    lengths = [52, 3, 51, 1001]
    _, corpus = settings_and_corpus(as_text([f"w{place}" for place in range(length)] for length in lengths))
    old, new = (
        np.split(each.tokens.read(0, 9999), np.cumsum(np.add(lengths[:-1], 1)))
        for each in (corpus, with_long_lines_shuffled(corpus, seed=1))
    )
    assert [np.array_equal(*pair) for pair in zip(old, new, strict=True)] == [False, True, True, False]
    assert all(sorted(then) == sorted(now) and now[-1] == 0 for then, now in zip(old, new, strict=True))


def test_lines_that_the_longest_window_holds_keep_their_order():
    _, corpus = settings_and_corpus(as_text([[f"w{place}" for place in range(1000)]]))
    assert with_long_lines_shuffled(corpus, seed=1) is corpus
