import json
from dataclasses import replace

import numpy as np
import pytest

import w2v
from tests.corpora import as_text, planted_groups
from w2v.api.embeddings import embeddings_of, model_of
from w2v.models.word2vec import companion_counting
from w2v.models.word2vec.companions import Companions

SENTENCES, GROUP_OF = planted_groups(length=4)
WORD = SENTENCES[0][0]


@pytest.fixture(scope="module")
def trained():
    return w2v.train(SENTENCES, size=16, sample=0, context="line", threads=1)


@pytest.fixture(scope="module")
def uncounted(trained):
    """The model without companions, as one from a window or from an earlier release is."""
    arrays = {name: model_of(trained).arrays[name] for name in ("vectors", "inputs", "outputs")}
    return embeddings_of(replace(model_of(trained), arrays=arrays))


def test_the_probabilities_of_all_other_items_add_up_to_one(trained):
    found = trained.recommend([WORD, WORD], top=99)
    assert {word for word, _ in found} == GROUP_OF.keys() - {WORD}
    assert sum(p for _, p in found) == pytest.approx(1, abs=1e-4)
    assert trained.recommend(WORD, among=[found[7][0], found[3][0]]) == [found[3], found[7]]
    assert trained.recommend(list(GROUP_OF)) == []


def test_the_known_items_of_a_query_answer(trained, cli, tmp_path):
    assert trained.recommend([WORD, "NEW"]) == trained.recommend(WORD)
    with pytest.raises(KeyError, match="unknown word 'NEW'"):
        trained.recommend("NEW")
    trained.save(tmp_path / "m.w2v")
    done = cli("recommend", "m.w2v", WORD, "NEW", status=3)
    assert [line.split("\t")[1] for line in done.stdout.splitlines()] == [word for word, _ in trained.recommend(WORD)]
    assert done.stderr.count("unknown word 'NEW'") == 1


def test_an_update_adds_its_lines_to_the_counts(trained):
    updated = w2v.train(SENTENCES[1500:], init=w2v.train(SENTENCES[:1500], size=16, context="line", iter=2))
    whole, parts = (Companions.among(model_of(each).arrays) for each in (trained, updated))
    for word in GROUP_OF:
        scores = [
            {each.words[row]: share + cosine for row, share, cosine in zip(*counts.of([each.index(word)]), strict=True)}
            for each, counts in ((trained, whole), (updated, parts))
        ]
        assert scores[1] == pytest.approx(scores[0])


def test_a_new_companion_catches_up_over_small_updates(monkeypatch):
    monkeypatch.setattr(companion_counting, "KEPT", 2)
    monkeypatch.setattr(companion_counting, "KEPT_OF_AN_UPDATE", 1)
    old = [["bread", other] for other in ("jam", "ham", "egg")] * 20 + [["tea", "butter"]] * 20
    model = w2v.train(old, size=16, context="line", iter=2)
    for _ in range(4):
        model = w2v.train([["bread", "butter"]] * 10, init=model)
    assert model.recommend("bread", 1)[0][0] == "butter"


def test_an_update_gives_an_older_model_companions(uncounted):
    updated = w2v.train(SENTENCES[:20], init=uncounted)
    assert "companions" in model_of(updated).arrays
    for word in GROUP_OF:
        assert {GROUP_OF[other] for other, _ in updated.recommend(word, 5)} == {GROUP_OF[word]}


def test_counts_of_only_the_newer_text_are_not_passed_off_as_a_baseline(trained, uncounted):
    once = w2v.train(SENTENCES[:20], init=uncounted)
    for model in (once, w2v.train(SENTENCES[20:40], init=once)):
        assert model.hits(SENTENCES[:50]).get("neighbours") is None
    assert w2v.train(SENTENCES[:20], init=trained).hits(SENTENCES[:50])["neighbours"] > 0


def test_without_companions_the_probabilities_are_word2vecs_and_among_changes_none(uncounted):
    trained = uncounted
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
    model = w2v.train(SENTENCES, size=16, iter=5, threads=1, **{"sample": 0} | flags)
    assert {GROUP_OF[word] for word, _ in model.recommend(WORD, 5)} == {GROUP_OF[WORD]}


def item_knn(lines, top):
    """The hit rate of ranking by the sum of the cosines with the given items, from all the training lines."""
    words = list(GROUP_OF)
    has = np.array([[word in line for word in words] for line in SENTENCES if len(set(line)) > 1], float)
    has /= np.linalg.norm(has, axis=0)
    hits = 0
    for *given, hidden in lines:
        scores = dict(zip(words, has.T @ has @ np.isin(words, given), strict=True))
        hits += hidden in sorted(scores.keys() - given, key=scores.get)[-top:]
    return hits / len(lines)


def test_hits_counts_what_recommend_lists(trained, cli, tmp_path):
    trained.save(tmp_path / "m.w2v")
    lines = planted_groups(lines=60, length=3, seed=5)[0]
    stdin = as_text([*([*line, "unknown"] for line in lines), [WORD]])
    found = json.loads(cli("hits", "m.w2v", "-", "-top", 5, "-json", 1, stdin=stdin).stdout)
    answers = cli("recommend", "m.w2v", "-top", 5, "-json", 1, stdin=as_text(line[:-1] for line in lines)).stdout
    listed = [[each["word"] for each in json.loads(answer)["results"]] for answer in answers.splitlines()]
    ranks = [words.index(line[-1]) + 1 for words, line in zip(listed, lines, strict=True) if line[-1] in words]
    expected = {"hit_rate": len(ranks) / 60, "mrr": sum(1 / rank for rank in ranks) / 60, "seen": 60, "total": 61}
    assert found == pytest.approx(expected | {"popular": found["popular"], "neighbours": item_knn(lines, 5)})
    assert found["hit_rate"] > 2 * found["popular"]


def test_plain_vectors_cannot_recommend(trained):
    with pytest.raises(w2v.Error, match="-save-model"):
        w2v.Embeddings(trained.words, trained.matrix).recommend(WORD)


def test_attention_learns_which_offset_tells_the_word_and_shows_it(cli, tmp_path):
    random = np.random.default_rng(0)
    lines = [
        [f"n{noise}", f"a{key}", f"b{key}", f"n{more}"] for key, noise, more in random.integers(20, size=(4000, 3))
    ]
    model = w2v.train(lines, attention=1, iter=5, sample=0, size=16, threads=1, save_model=tmp_path / "m.w2v")
    weights = model.attention(["n1", "a3", "unknown", "b3", "n2"])
    assert weights.sum(axis=1) == pytest.approx([1, 1, 0, 1, 1])
    assert weights[3, 1] > 0.6
    assert f"b3\ta3\t-1\t{weights[3, 1]:.4f}"[:-1] in cli("attention", "m.w2v", "n1 a3 b3 n2").stdout
    updated = w2v.train(lines[:9], init=model, window=3)
    np.testing.assert_allclose(updated.attention(["n1", "a3", "b3"]), model.attention(["n1", "a3", "b3"]), atol=0.01)
