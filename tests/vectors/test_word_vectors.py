import re
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.vectors import search
from w2v.vectors.word_vectors import Query, answer

WORDS = ["</s>", "king", "queen", "café", *(f"w{number}" for number in range(60))]
MATRIX = np.random.default_rng(1).normal(size=(64, 8)).astype(np.float32) * np.arange(1, 65, dtype=np.float32)[:, None]
UNIT = dict(zip(WORDS, MATRIX / np.linalg.norm(MATRIX, axis=1, keepdims=True), strict=True))
VECTORS = w2v.Embeddings(WORDS, MATRIX)


def ranked(direction, *left_out):
    cosines = {word: UNIT[word] @ direction / np.linalg.norm(direction) for word in WORDS[1:] if word not in left_out}
    return [(word, pytest.approx(cosines[word], abs=1e-6)) for word in sorted(cosines, key=cosines.get, reverse=True)]


def test_the_public_api_is_small_and_all_in_the_manual():
    classes = ["Embeddings", "Error", "LanguageModel", "NeuralLanguageModel", "Tokenizer"]
    assert w2v.__all__ == [*classes, "load", "train", "walks"]
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    assert [name for name in dir(VECTORS) if name[0] != "_" and not re.search(rf"[`.]{name}\b", manual)] == []


def test_words_are_looked_up_like_keys():
    assert np.array_equal(VECTORS["queen"], MATRIX[2])
    assert (len(VECTORS), list(VECTORS), "king" in VECTORS, "King" in VECTORS) == (64, WORDS, True, False)


def test_nearest_ranks_by_cosine_with_the_sum_of_unit_vectors():
    assert VECTORS.nearest("king", 5) == ranked(UNIT["king"], "king")[:5]
    assert VECTORS.nearest(["king", "w1"], top=1000) == ranked(UNIT["king"] + UNIT["w1"], "king", "w1")


def test_an_analogy_lists_the_words_on_the_side_of_b_minus_a_plus_c():
    everything = ranked(UNIT["w2"] - UNIT["w1"] + UNIT["w3"], "w1", "w2", "w3")
    assert VECTORS.analogy("w1", "w2", "w3", 1000) == [each for each in everything if each[1].expected > 0]


def test_the_best_of_many_rows_are_found_wherever_they_lie():
    angles = np.random.default_rng(1).permutation(2001) / 1000
    vectors = w2v.Embeddings([str(angle) for angle in angles], np.stack([np.cos(angles), np.sin(angles)], axis=1))
    assert [word for word, _ in vectors.nearest("0.0", 30)] == [str(step / 1000) for step in range(1, 31)]


def test_a_word_with_two_rows_is_refused():
    with pytest.raises(w2v.Error, match="'a' has two rows"):
        w2v.Embeddings(["a", "b", "a"], MATRIX[:3]).nearest("b")


def test_similarity_is_the_cosine():
    assert VECTORS.similarity("king", "queen") == pytest.approx(UNIT["king"] @ UNIT["queen"], abs=1e-6)


def test_results_do_not_depend_on_the_batch(monkeypatch):
    monkeypatch.setattr(search, "_SCORES_AT_ONCE", 64 * 7)
    together = answer(VECTORS, [Query.sum([word]) for word in WORDS], 5)
    assert list(together) == [VECTORS.nearest(word, 5) for word in WORDS]


@pytest.mark.filterwarnings("error")
def test_ties_go_by_row_and_zero_or_huge_vectors_give_no_nan():
    vectors = w2v.Embeddings(list("abcde"), np.array([[1, 1], [0, 0], [2.0**100] * 2, [2, 2], [1, 1]]))
    assert vectors.nearest("e") == [(word, pytest.approx(float(word != "b"))) for word in "acdb"]
    assert (vectors.nearest("b"), vectors.similarity("a", "b")) == ([], 0)


@pytest.mark.parametrize(
    ("typed", "meant"), [("kign", "king"), ("QUEEN", "queen"), ("quen", "queen"), ("cafe\u0301", "café")]
)
def test_an_unknown_word_raises_with_near_spellings(typed, meant):
    with pytest.raises(w2v.Error, match=f"^unknown word '{typed}'; did you mean {meant}") as raised:
        VECTORS.nearest(typed)
    assert isinstance(raised.value, KeyError)


def test_a_composer_serves_every_query_about_words_without_a_row():
    composed = w2v.Embeddings(WORDS, MATRIX, {"kingly": MATRIX[1]}.get)
    assert composed.nearest("kingly", 1) == [("king", pytest.approx(1))]
    assert composed.similarity("kingly", "king") == pytest.approx(1)
    with pytest.raises(KeyError):
        composed["other"]


@pytest.mark.parametrize(
    "mistake", [lambda: VECTORS.nearest("king", 0), lambda: VECTORS.nearest([]), lambda: w2v.Embeddings(["a"], MATRIX)]
)
def test_mistakes_raise_our_error(mistake):
    with pytest.raises(w2v.Error):
        mistake()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [3e38, 1e-44])
def test_vectors_at_the_ends_of_float32_have_the_neighbours_of_their_directions(scale):
    words, matrix = list("abcde"), np.array([[1, 1, 1], [1, 1, 0], [1, -1, 1], [-1, -1, -1], [1, 0, -1]], np.float32)
    scaled = matrix * np.array([[scale], [scale], [1], [scale], [1]], np.float32)
    for word in words:
        for top in (1, 4):
            found, expected = (dict(w2v.Embeddings(words, each).nearest(word, top)) for each in (scaled, matrix))
            assert sorted(found.values()) == pytest.approx(sorted(expected.values()), abs=1e-6)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_search_among_vectors_that_are_not_finite_is_refused(value):
    with pytest.raises(w2v.Error, match="'c' holds NaN or infinity"):
        w2v.Embeddings(list("abc"), np.array([[1, 0], [1, 1], [value, 1]])).nearest("a")
