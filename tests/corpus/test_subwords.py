import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v.corpus.ngrams import ngram_hash, ngrams
from w2v.corpus.subwords import bucket_rows, compose, ngram_buckets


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


def test_a_word_is_the_mean_of_its_own_row_and_its_ngrams_whether_or_not_all_buckets_are_stored():
    words, matrix = ["</s>", "ab", "aaaa"], np.random.default_rng(0).random((3 + 50, 4), np.float32)
    hashed = ngram_buckets(words, 3, 3, 50)
    used = np.unique(hashed.rows)
    rows = [[row, *(3 + ngram_hash(ngram) % 50 for ngram in ngrams(word, 3, 3))] for row, word in enumerate(words)]
    expected = [matrix[each].mean(axis=0) for each in rows]
    np.testing.assert_allclose(compose(matrix, bucket_rows(hashed, None)), expected, rtol=1e-6)
    np.testing.assert_allclose(compose(matrix[[0, 1, 2, *used + 3]], bucket_rows(hashed, used)), expected, rtol=1e-6)
