"""The default training: its kernels beside plain twins, its choices, and what its probabilities mean."""

from collections import Counter

import numpy as np
import pytest

import w2v.fasttext as ours
from tests.models.classifier.test_classifier import assert_same_predictions, labelled
from w2v.learner import train_chunks
from w2v.models.classifier.bags import BagCorpus
from w2v.models.classifier.calibration import Sample, calibrated
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.recipe import chosen
from w2v.models.classifier.svm import Svm
from w2v.models.classifier.text import LabelledText, TrainingSet


def prepared(lines, **flags):
    """Return the chosen settings and the training set."""
    settings = Supervised.parse({"threads": 2, **flags})
    text = LabelledText(["".join(lines).encode()], settings)
    data = TrainingSet(text, text.dictionary(settings))
    return chosen(settings, data), data


def unpacked(bags):
    """Return the labels and the {row: count} of each line of a chunk."""
    bounds = [bags[2 * line + 1 : 2 * line + 4] for line in range(bags[0])]
    return [(bags[a:b].tolist(), dict(bags[b:c].reshape(-1, 2).tolist())) for a, b, c in bounds]


def noisy(count, seed, labels=4):
    """Return lines of 20 words, a few of which lean towards the line's label."""
    random = np.random.default_rng(seed)
    lines = []
    for label in random.integers(labels, size=count):
        words = np.where(
            random.random(20) < 0.15, label + labels * random.integers(20, size=20), random.integers(400, size=20)
        )
        lines.append(f"__label__{label} {' '.join(f'w{word}' for word in words)}\n")
    return lines


def trained(tmp_path, lines, **flags):
    (tmp_path / "train").write_text("".join(lines), "utf-8")
    return ours.train_supervised(tmp_path / "train", verbose=0, **flags)


def test_bags_hold_each_labelled_line_once_with_its_counts():
    lines = [*labelled(700, 0), "no label\n", "\n", "a __label__1 a b __label__1 __label__2\n"]
    settings, data = prepared(lines, word_ngrams=1, maxn=0)
    corpus, words = BagCorpus(settings, data), data.dictionary.words
    spellings = [each.decode() for each in data.dictionary.spellings]
    word_at = dict(zip(corpus.rows.tolist(), spellings, strict=False))
    found = [
        (sorted(spellings[words + label] for label in labels), sorted((word_at[row], n) for row, n in counts.items()))
        for chunk in range(len(corpus))
        for labels, counts in unpacked(corpus[chunk])
    ]
    expected = [
        (sorted(labels), sorted(Counter(token for token in [*tokens, "</s>"] if token not in labels).items()))
        for tokens in map(str.split, lines)
        if (labels := {token for token in tokens if token.startswith("__label__")})
    ]
    assert sorted(found) == sorted(expected)
    for row, word in word_at.items():
        holders = [labels for labels, counts in expected if word in dict(counts)]
        by_label = [sum(label in labels for labels in holders) for label in spellings[words:]]
        assert corpus.counts[row].tolist() == [len(holders), *by_label]


@pytest.mark.parametrize("size", [7, 4])
def test_the_step_agrees_with_its_twin(size):
    """Ten lines make ten chunks of one, so the order is known. With 4 dimensions for 7 labels the outputs learn too."""
    lines = [line.replace("\n", f" {line.split()[1]} __label__3\n") for line in labelled(200, 0)[::20]]
    settings, data = prepared(lines, size=size, maxn=0, loss="softmax")
    assert settings.dropout == 0
    corpus = BagCorpus(settings, data)
    svm, weights = Svm(settings, corpus), corpus.weights()
    inputs, outputs = (parameter.array.astype(np.float64) for parameter in svm.parameters)
    loss, bias = 0, 2 / 7 - 1 if size < 7 else 0
    for index, chunk in enumerate(svm.epoch(0).order):
        [(labels, counts)], rate = unpacked(corpus[chunk]), svm.rate(0, index)
        x = weights[list(counts)] * (1 + np.log(list(counts.values())))
        x /= np.linalg.norm(x)
        hidden, signs = x @ inputs[list(counts)], np.where(np.isin(np.arange(7), labels), 1, -1)
        errors = signs * np.maximum(1 - signs * (outputs @ hidden + bias), 0)
        change, loss = errors @ outputs, loss + errors @ errors
        if size < 7:
            outputs += 0.1 * rate / max(hidden @ hidden, 1) * np.outer(errors, hidden)
            change *= errors @ errors / max(change @ change, errors @ errors)
        inputs[list(counts)] += rate * np.outer(x, change)

    assert train_chunks(svm.worker(1), 0, range(10)) == (data.text.tokens, 10, pytest.approx(loss, rel=1e-4))
    for parameter, expected in zip(svm.parameters, (inputs, outputs), strict=True):
        np.testing.assert_allclose(parameter.array, expected, atol=1e-5)


@pytest.mark.parametrize("flags", [{}, {"loss": "hs"}, {"dim": 3}], ids=str)
def test_the_probability_of_the_best_label_is_how_often_it_is_right(tmp_path, flags):
    model, held_out = trained(tmp_path, noisy(6000, 0), thread=1, **flags), noisy(6000, 1)
    labels, probabilities = model.predict([line.strip() for line in held_out])
    is_right = np.array([line.split()[:1] == label for line, label in zip(held_out, labels, strict=True)])
    probabilities = np.ravel(probabilities)
    assert 0.5 < is_right.mean() < 0.9
    assert np.abs(np.bincount((10 * probabilities).astype(int), is_right - probabilities)).sum() / 6000 < 0.05


@pytest.mark.parametrize("flags", [{"maxn": 4, "minn": 2}, {"dim": 20}, {"loss": "ns"}], ids=str)
def test_own_probabilities_come_true_on_lines_of_any_length(tmp_path, flags):
    def cut(lines):
        return [" ".join(line.split()[: 3 + number % 19]) for number, line in enumerate(lines)]

    def topical(count, seed):
        random = np.random.default_rng(seed)
        return [
            f"__label__{label} {' '.join(f'w{word}' for word in label + random.choice([0, 0, 1, 7, 30, 99], 20))}"
            for label in random.integers(30, size=count)
        ]

    model = trained(tmp_path, [f"{line}\n" for line in cut(topical(3000, 0))], thread=1, **{"loss": "ova"} | flags)
    labels, probabilities = model.predict(held_out := cut(topical(3000, 1)))
    is_right = [line.split()[:1] == label for line, label in zip(held_out, labels, strict=True)]
    assert np.mean(probabilities) == pytest.approx(np.mean(is_right), abs=0.05)


@pytest.mark.parametrize("scale", [3.0, -3.0])
def test_the_regression_finds_the_factors_but_never_turns_the_order_around(scale):
    random = np.random.default_rng(0)
    scores, word_shares, means = random.normal(size=(20_000, 3)), random.random(20_000) / 20, random.normal(size=20_000)
    logits = scale * scores + (-40 * word_shares - 2 * means)[:, None]
    sample = Sample(scores, random.logistic(size=scores.shape) < logits, word_shares, means, np.ones(20_000))
    found = calibrated("one-vs-all", 5, [sample])
    assert found == pytest.approx((3, -40, -2), rel=0.05) if scale > 0 else 0 < found.scale < 0.5


@pytest.mark.parametrize("flags", [{}, {"loss": "ova"}, {"loss": "hs"}, {"dim": 3}, {"maxn": 3}], ids=str)
def test_fasttext_gives_the_same_answers(tmp_path, flags):
    model = trained(tmp_path, labelled(2000, 0), **flags)
    model.save_model(tmp_path / "m.bin")
    tolerance = 0.01 if flags.get("loss") == "ova" else 1e-4
    assert_same_predictions(model, tmp_path / "m.bin", pytest.importorskip("fasttext"), tolerance)


@pytest.mark.parametrize("flags", [{}, {"cutoff": 300}, {"cutoff": 300, "retrain": True, "qnorm": True}], ids=str)
def test_quantizing_keeps_the_precision(tmp_path, flags):
    model = trained(tmp_path, noisy(3000, 0), thread=1)
    (tmp_path / "test").write_text("".join(noisy(2000, 1)))
    before = model.test(tmp_path / "test")[1]
    model.quantize(tmp_path / "train", thread=1, **flags)
    assert model.test(tmp_path / "test")[1] > before - 0.02


@pytest.mark.parametrize("flag", [{"iter": 3}, {"word_ngrams": 3}, {"size": 9}, {"loss": "one-vs-all"}], ids=str)
def test_a_flag_changes_only_what_it_names(flag):
    plain, changed = (prepared(noisy(500, 0), **flags)[0] for flags in ({}, flag))
    assert changed.svm
    assert changed.stored() | {"bucket": 0} == plain.stored() | flag | {"bucket": 0}


def test_a_rate_asks_for_fasttext_s_defaults():
    settings = prepared(noisy(500, 0), alpha=0.1)[0]
    assert not settings.svm
    assert settings.described() == "-epoch 5 -lr 0.1 -dim 100 -wordNgrams 1 -loss softmax"


def test_lines_with_several_labels_get_a_probability_for_each():
    assert prepared(noisy(100, 0))[0].loss == "softmax"
    assert prepared([f"__label__all {line}" for line in noisy(100, 0)])[0].loss == "one-vs-all"


def test_character_n_grams_stand_in_where_many_words_are_new(tmp_path):
    lines = [f"__label__{label} {stem}{n}\n" for n in range(99) for label, stem in (("a", "Great"), ("b", "Awful"))]
    assert trained(tmp_path, lines).predict(["Greatest!", "Awfully,"])[0] == [["__label__a"], ["__label__b"]]
    assert prepared(lines, maxn=0)[0].maxn == prepared(lines * 2)[0].maxn == 0


def test_two_labels_make_a_small_file(tmp_path):
    trained(tmp_path, noisy(30_000, 0, labels=2), output=tmp_path / "m")
    assert ours.load_model(tmp_path / "m.bin").wordNgrams == 2
    assert (tmp_path / "m.bin").stat().st_size < 20e6


def test_the_bags_do_not_depend_on_the_threads():
    one, many = (BagCorpus(*prepared(noisy(3000, 0), threads=threads)) for threads in (1, 5))
    assert np.array_equal(one.weights(), many.weights())
    assert all(unpacked(one[chunk]) == unpacked(many[chunk]) for chunk in range(len(one)))
