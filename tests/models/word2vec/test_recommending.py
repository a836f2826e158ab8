import json

import numpy as np
import pytest

import w2v
from tests.corpora import as_text, planted_groups

SENTENCES, GROUP_OF = planted_groups(length=4)
WORD = SENTENCES[0][0]


@pytest.fixture(scope="module")
def trained():
    return w2v.train(SENTENCES, size=16, sample=0, context="line", threads=1)


def test_probabilities_follow_the_formula_and_among_changes_none(trained):
    scores = np.exp(trained.outputs @ trained[[WORD, SENTENCES[1][0]]].mean(axis=0))[1:] * trained.counts[1:] ** 0.75
    expected = dict(zip(trained.words[1:], scores / scores.sum(), strict=True))
    found = trained.recommend([WORD, SENTENCES[1][0]], top=99)
    assert dict(found) == pytest.approx(
        {word: expected[word] for word in expected.keys() - {WORD, SENTENCES[1][0]}}, 1e-4
    )
    assert [p for _, p in found] == sorted((p for _, p in found), reverse=True)
    assert trained.recommend([WORD, SENTENCES[1][0]], among=[found[7][0], found[3][0]]) == [found[3], found[7]]


@pytest.mark.parametrize(
    "flags",
    [{"vectors": "output", "maxn": 4, "bucket": 999}, {"preset": "best", "sample": 0}, {"softmax": 1}],
    ids=str,
)
def test_whichever_vectors_a_model_shows_it_recommends_a_word_s_companions(flags):
    model = w2v.train(SENTENCES, size=16, threads=1, **{"sample": 0} | flags)
    assert {GROUP_OF[word] for word, _ in model.recommend(WORD, 5)} == {GROUP_OF[WORD]}


def test_hits_counts_what_recommend_lists(trained, cli, tmp_path):
    trained.save(tmp_path / "m.w2v")
    lines = planted_groups(lines=60, length=3, seed=5)[0]
    stdin = as_text([*([*line, "unknown"] for line in lines), [WORD]])
    found = json.loads(cli("hits", "m.w2v", "-", "-top", 5, "-json", 1, stdin=stdin).stdout)
    answers = cli("recommend", "m.w2v", "-top", 5, "-json", 1, stdin=as_text(line[:-1] for line in lines)).stdout
    listed = [[each["word"] for each in json.loads(answer)["results"]] for answer in answers.splitlines()]
    ranks = [words.index(line[-1]) + 1 for words, line in zip(listed, lines, strict=True) if line[-1] in words]
    expected = {"hit_rate": len(ranks) / 60, "mrr": sum(1 / rank for rank in ranks) / 60, "seen": 60, "total": 61}
    assert found == pytest.approx(expected | {"popular": found["popular"]})
    assert found["hit_rate"] > 2 * found["popular"]


def test_plain_vectors_cannot_recommend(trained):
    with pytest.raises(w2v.Error, match="-save-model"):
        w2v.Embeddings(trained.words, trained.matrix).recommend(WORD)


def test_attention_learns_which_offset_tells_the_word_and_shows_it(cli, tmp_path):
    random = np.random.default_rng(0)
    lines = [
        [f"n{noise}", f"a{key}", f"b{key}", f"n{more}"] for key, noise, more in random.integers(20, size=(4000, 3))
    ]
    model = w2v.train(lines, attention=1, sample=0, size=16, threads=1, save_model=tmp_path / "m.w2v")
    weights = model.attention(["n1", "a3", "unknown", "b3", "n2"])
    assert weights.sum(axis=1) == pytest.approx([1, 1, 0, 1, 1])
    assert weights[3, 1] > 0.6
    assert f"b3\ta3\t-1\t{weights[3, 1]:.4f}"[:-1] in cli("attention", "m.w2v", "n1 a3 b3 n2").stdout
    updated = w2v.train(lines[:9], init=model, window=3)
    np.testing.assert_allclose(updated.attention(["n1", "a3", "b3"]), model.attention(["n1", "a3", "b3"]), atol=0.01)
