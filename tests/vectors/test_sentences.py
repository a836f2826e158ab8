import json

import numpy as np
import pytest

import w2v
from w2v.vectors.search import unit
from w2v.vectors.sentences import Whitening

MATRIX = np.random.default_rng(0).normal(size=(40, 5)) * [9, 3, 1, 1, 1] + 4
KNOWN = w2v.Embeddings(range(40), MATRIX)
LINES = [[1, 2, 2], ["30", "unknown", "</s>"], [], ["unknown"]]


def test_a_mean_leaves_out_unknown_words_and_gives_zeros_for_none():
    expected = [unit(MATRIX[[1, 2, 2]]).mean(axis=0), unit(MATRIX[30]), np.zeros(5), np.zeros(5)]
    np.testing.assert_allclose(KNOWN.embed(iter(LINES)), expected, atol=1e-6)
    assert KNOWN.embed([]).shape == (0, 5)


@pytest.mark.parametrize("counts", [None, np.arange(40, 0, -1) ** 3])
def test_whitening_leaves_no_mean_and_equal_variances(counts):
    shares, mean, transform = Whitening.of(KNOWN, counts)
    white = (unit(MATRIX) - mean) @ transform
    np.testing.assert_allclose(shares @ white, 0, atol=1e-6)
    np.testing.assert_allclose((shares * white.T) @ white, np.eye(5), atol=1e-6)


def test_sif_weighs_rare_words_more_and_each_line_alone(cli, tmp_path):
    together = KNOWN.embed(LINES, "sif")
    np.testing.assert_array_equal(together, [KNOWN.embed([line], "sif")[0] for line in LINES])
    assert np.all(np.diff(np.linalg.norm(KNOWN.embed([[0], [9], [39]], "sif"), axis=1)) > 0)
    KNOWN.save(tmp_path / "v.bin")
    printed = cli("vectors", "v.bin", "-sentences", 1, "-pooling", "sif", "-json", 1, stdin="1 2 2\n").stdout
    np.testing.assert_allclose(json.loads(printed)["vector"], together[0], rtol=1e-6)


def test_several_sets_of_sentence_pairs_are_scored_by_the_chosen_column(cli, tmp_path):
    KNOWN.save(tmp_path / "v.bin")
    pairs = [(f"{n} {n + 1}", f"{n + 2} {2 * n}") for n in range(9)]
    cosines = [float(np.dot(*unit(KNOWN.embed(map(str.split, pair))))) for pair in pairs]
    rows = [f"{a}\t{b}\t{-cosine}\t{cosine}\n" for (a, b), cosine in zip(pairs, cosines, strict=True)]
    (tmp_path / "a").write_text("first\tsecond\twrong\tright\n" + "".join(rows))
    (tmp_path / "b").write_text("".join(rows))
    printed = cli("similarity", "v.bin", "a", "b", "-sentences", 1, "-column", 4, "-json", 1).stdout.splitlines()
    assert [(each["name"], round(each["pearson"], 5)) for each in map(json.loads, printed)] == [("a", 1), ("b", 1)]
    assert KNOWN.correlation(tmp_path / "a", sentences=True, column="Wrong")["spearman"] == pytest.approx(-1)
