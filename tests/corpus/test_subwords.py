import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v.corpus.ngrams import ngram_hash, ngrams
from w2v.corpus.subwords import compose, ngram_buckets, stored_rows


@pytest.mark.parametrize(
    ("word", "minn", "maxn", "expected"),
    [
        ("a", 3, 6, "<a>"),
        ("中文", 3, 6, "<中文 <中文> 中文>"),
        ("ab", 1, 2, "<a a ab b b>"),
        ("aaaa", 3, 3, "<aa aaa aaa aa>"),
        ("</s>", 1, 6, ""),
    ],
)
def test_ngrams_are_fasttexts(word, minn, maxn, expected):
    assert ngrams(word, minn, maxn) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [("a", 3826002220), ("<where>", 2319392596), ("é", 1023043777), ("<中文>", 3743688531), ("😀", 604031496)],
)
def test_the_hash_extends_the_sign_of_each_byte(text, expected):
    assert ngram_hash(text) == expected


@given(
    st.lists(st.text("ab<>яé中😀", min_size=1) | st.just("</s>")),
    st.integers(0, 4),
    st.integers(1, 7),
    st.sampled_from([1, 7, 2_000_000, 2**31 - 1]),
)
def test_the_kernel_hashes_as_plain_python_does(words, minn, maxn, buckets):
    offsets, rows = ngram_buckets(words, minn, maxn, buckets)
    for index, word in enumerate(words):
        expected = [ngram_hash(ngram) % buckets for ngram in ngrams(word, minn, maxn)]
        assert rows[offsets[index] : offsets[index + 1]].tolist() == expected


@pytest.mark.parametrize("workers", [1, 3])
def test_a_word_is_the_mean_of_its_own_row_and_its_ngrams(workers):
    words = ["</s>", "ab", "aaaa", *map(str, range(3000))]
    matrix = np.random.default_rng(0).random((len(words) + 50_000, 6), np.float32)
    hashed = ngram_buckets(words, 3, 3, 50_000)
    used, parts = stored_rows(hashed)
    np.testing.assert_array_equal(used, np.unique(hashed.rows))
    rows = [[len(words) + ngram_hash(ngram) % 50_000 for ngram in ngrams(word, 3, 3)] for word in words]
    expected = np.array([matrix[[row, *each]].mean(axis=0) for row, each in enumerate(rows)])
    stored = matrix[[*range(len(words)), *used + len(words)]]
    for columns in (slice(None), slice(4), slice(None, None, 2)):
        np.testing.assert_allclose(compose(stored[:, columns], parts, workers), expected[:, columns], rtol=1e-6)
