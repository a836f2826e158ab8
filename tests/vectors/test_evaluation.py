import numpy as np
import pytest
from gensim.models import KeyedVectors

import w2v
from w2v.formats.pairs import read_pairs
from w2v.formats.questions import read_questions
from w2v.vectors import evaluation
from w2v.vectors.evaluation import Pair, Section, score_analogies, score_pairs

ROYALS = {"man": [1, 0, 0], "woman": [0, 1, 0], "king": [1, 0, 1], "queen": [0, 1, 0.8]}
QUESTION = [Section("family", [["Man", "WOMAN", "king", "queen"]])]
BEST = [-0.3, 1, 0.7]


def vectors(rows):
    return w2v.Embeddings(list(rows), np.array(list(rows.values())))


@pytest.fixture
def ours_and_gensims(tmp_path):
    """Words y0, y1, ... lie about one step from x0, x1, ..., so that some analogies hold. gensim reads our file."""
    random = np.random.default_rng(1)
    bases = random.normal(size=(20, 10))
    matrix = np.vstack([bases, bases + random.normal(size=10) + 0.6 * random.normal(size=(20, 10))])
    w2v.Embeddings([f"{kind}{number}" for kind in "xy" for number in range(20)], matrix).save(tmp_path / "v.bin")
    return w2v.load(tmp_path / "v.bin"), KeyedVectors.load_word2vec_format(tmp_path / "v.bin", binary=True)


def test_analogy_counts_are_gensims(ours_and_gensims, tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation, "_CANDIDATES_AT_ONCE", 16)
    monkeypatch.setattr(evaluation, "_QUESTIONS_AT_ONCE", 7)
    lines = [f": from{i}\n" + "".join(f"X{i} y{i} x{j} y{j}\n" for j in range(22) if j != i) for i in range(4)]
    (tmp_path / "questions").write_text("".join(lines))
    ours, gensims = ours_and_gensims
    share, sections = gensims.evaluate_word_analogies(tmp_path / "questions")
    assert 0.1 < share < 0.9
    expected = [(len(each["correct"]), len(each["correct"] + each["incorrect"]), 21) for each in sections[:-1]]
    assert score_analogies(ours, read_questions(str(tmp_path / "questions"))) == expected


def test_analogy_counts_on_mixed_case_vectors_are_gensims(ours_and_gensims, tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation, "_CANDIDATES_AT_ONCE", 64)
    plain, random = ours_and_gensims[0], np.random.default_rng(2)
    casings = {word + end: word for end in ("ab", "Ab", "aB", "AB") for word in plain.words}
    w2v.Embeddings(list(casings), plain[list(casings.values())] + 0.4 * random.normal(size=(160, 10))).save(
        tmp_path / "cased.bin"
    )
    lines = [f"x{i}ab y{i}ab x{j}ab y{j}ab\n" for i in range(20) for j in range(20) if i != j]
    (tmp_path / "questions").write_text(": all\n" + "".join(lines))
    gensims = KeyedVectors.load_word2vec_format(tmp_path / "cased.bin", binary=True)
    share, _ = gensims.evaluate_word_analogies(tmp_path / "questions")
    assert 0.1 < share < 0.9
    assert w2v.load(tmp_path / "cased.bin").accuracy(tmp_path / "questions")["accuracy"] == share


def test_correlations_are_gensims_with_tied_scores(ours_and_gensims, tmp_path):
    (tmp_path / "pairs").write_text("".join(f"X{i}\ty{i * 7 % 20}\t{i % 4}\n" for i in range(22)))
    ours, gensims = ours_and_gensims
    pearson, spearman, _ = gensims.evaluate_word_pairs(tmp_path / "pairs")
    found = score_pairs(ours, read_pairs(str(tmp_path / "pairs")))
    assert found == pytest.approx((spearman[0], pearson[0], 20, 22), abs=1e-6)


@pytest.mark.parametrize(("rival", "right"), [("QUEEN", 1), ("</s>", 1), ("King", 1), ("empress", 0)])
def test_any_casing_of_the_answer_is_right_and_the_sentence_end_never_wins(rival, right):
    assert score_analogies(vectors({**ROYALS, rival: BEST}), QUESTION) == [(right, 1, 1)]


def test_an_answer_needs_a_positive_cosine():
    assert score_analogies(vectors({**ROYALS, "queen": [0, -1, -1]}), QUESTION) == [(0, 1, 1)]


def test_accents_match_however_they_are_composed():
    pairs = [Pair("CAFE\u0301", "man", 1), Pair("king", "man", 2)]
    assert score_pairs(vectors({**ROYALS, "café": BEST}), pairs).seen == 2


def test_a_score_that_would_mean_nothing_is_refused():
    with pytest.raises(w2v.Error, match="none of the 1 questions"):
        score_analogies(vectors({"other": BEST}), QUESTION)
    with pytest.raises(w2v.Error, match="know 1 of the 2 pairs"):
        score_pairs(vectors(ROYALS), [Pair("man", "king", 1), Pair("man", "other", 2)])
    with pytest.raises(w2v.Error, match="same score"):
        score_pairs(vectors(ROYALS), [Pair("man", "king", 1), Pair("man", "queen", 1)])


@pytest.mark.parametrize("words", [["sun", "moon", "red"], ["sun-n", "moon-n", "red-j"]])
def test_the_parts_of_speech_of_men_are_dropped_unless_the_vectors_have_them(words):
    vectors = w2v.Embeddings(words, np.array([[1, 0], [1, 0.1], [0, 1]]))
    pairs = [Pair("sun-n", "moon-n", 40), Pair("sun-n", "red-j", 1), Pair("moon-n", "red-j", 2)]
    found = score_pairs(vectors, pairs)
    assert (found.spearman, found.seen) == (pytest.approx(1), 3)
