"""The default training: its kernels beside plain twins, its choices, and what its probabilities mean."""

from collections import Counter

import numpy as np
import pytest

import w2v.fasttext as ours
from tests.models.classifier.test_classifier import assert_same_predictions, labelled
from w2v.learner import train_chunks
from w2v.models.classifier.bags import LOTS, BagCorpus
from w2v.models.classifier.calibration import Sample, fitted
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


def overlapping(count, seed, labels=200):
    """Return short lines with one word that names a topic, and mostly the label of that topic."""
    random = np.random.default_rng(seed)
    lines = []
    for topic in (labels * random.random(count) ** 2).astype(int):
        label = topic if random.random() < 0.3 + topic % 7 / 10 else int(labels * random.random() ** 2)
        others = " ".join(f"w{word}" for word in random.integers(300, size=random.integers(2, 12)))
        lines.append(f"__label__{label} t{topic} {others}\n")
    return lines


def calibration_error(model, lines):
    labels, probabilities = model.predict([line.strip() for line in lines])
    is_right = np.array([label in line.split() for line, (label,) in zip(lines, labels, strict=True)])
    probabilities = np.ravel(probabilities)
    return np.abs(np.bincount((10 * probabilities).astype(int), is_right - probabilities)).sum() / len(lines)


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


def test_a_softmax_that_cannot_be_calibrated_gives_way_to_sigmoids_unless_it_is_asked_for(tmp_path):
    lines, held_out = overlapping(8000, 0), overlapping(8000, 1)
    model, softmax = (trained(tmp_path, lines, thread=1, **flags) for flags in ({}, {"loss": "softmax"}))
    assert (model.loss.name, softmax.loss.name) == ("ova", "softmax")
    assert model.predict(held_out[0].strip(), k=5)[0] == softmax.predict(held_out[0].strip(), k=5)[0]
    assert calibration_error(model, held_out) < 0.05 < calibration_error(softmax, held_out)


@pytest.mark.parametrize("flags", [["-loss", "softmax"], []], ids=str)
def test_probabilities_that_stay_far_off_get_a_warning(cli, tmp_path, flags):
    (tmp_path / "train").write_text("".join(overlapping(4000, 0)))
    messages = cli("supervised", "-input", "train", "-output", "m", "-thread", "1", *flags).stderr
    assert ("probabilities are off by 0." in messages and "-loss ova does better" in messages) == bool(flags)


def test_learned_outputs_get_sigmoids_too(tmp_path):
    model = trained(tmp_path, overlapping(8000, 0), thread=1, dim=50)
    assert calibration_error(model, overlapping(8000, 1)) < 0.05


@pytest.mark.parametrize(
    ("lines", "flags"),
    [(noisy(6000, 0), {}), (noisy(3000, 0, 2), {}), (overlapping(200, 0), {}), (overlapping(8000, 0), {"dim": 8})],
    ids=["calibrated", "two labels", "few lines", "narrow"],
)
def test_other_softmaxes_stay(tmp_path, lines, flags):
    assert trained(tmp_path, lines, thread=1, **flags).predict("w1 w2", k=-1)[1].sum() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("loss", ["softmax", "ova", "ns", "hs"])
@pytest.mark.parametrize(("labels", "flags"), [(2, {}), (8, {}), (8, {"dim": 4})], ids=str)
def test_no_model_is_sure_of_an_empty_line(tmp_path, loss, labels, flags):
    """The longer the lines of training, the more the mean magnifies the one row of an empty line."""
    filler = " ".join(f"f{word}" for word in range(60))
    lines = [f"{line.strip()} {filler}\n" for line in noisy(1500, 0, labels)]
    lines = [line for number, line in enumerate(lines) if number % 3 or line.startswith("__label__0")]
    assert trained(tmp_path, lines, thread=1, loss=loss, **flags).predict("")[1][0] < 0.85


def test_folding_agrees_with_its_twin():
    settings, data = prepared(noisy(400, 0))
    corpus = BagCorpus(settings, data)
    svm, weights, end = Svm(settings, corpus), corpus.weights(), corpus.sentence_end
    train_chunks(svm.worker(1), 0, range(svm.chunks))
    inputs, usual_weight = svm.parameters[0].array.astype(np.float64), corpus.uses @ weights / 400
    bayes = np.log(corpus.counts[:, 1:] / corpus.label_shares() + 2)
    bayes = (bayes - bayes.mean(axis=1, keepdims=True)) * np.sqrt(corpus.counts[:, 0] @ weights**2 / 400) / usual_weight
    expected = inputs + bayes
    shared = (inputs[end] - inputs[end].mean()) * (corpus.uses.sum() / 400 / 25 - 1)
    expected[end] = inputs[end] - shared
    expected += shared * weights[end] / usual_weight
    np.testing.assert_allclose(svm.model().arrays["inputs"], (expected * weights[:, None])[corpus.rows], atol=1e-4)


@pytest.mark.parametrize("flags", [{}, {"loss": "one-vs-all"}, {"loss": "one-vs-all", "size": 3}], ids=str)
def test_a_trial_scores_lines_as_the_finished_model_does(flags):
    settings, data = prepared(noisy(400, 0), word_ngrams=1, maxn=0, **flags)
    corpus = BagCorpus(settings, data)
    svm = Svm(settings, corpus)
    train_chunks(svm.worker(1), 0, range(svm.chunks))
    [sample], arrays = svm.samples([(3, line) for line in range(corpus[3][0])]), svm.model().arrays
    rows = arrays["inputs"][np.argsort(corpus.rows)]
    means = [np.average(rows[list(counts)], 0, list(counts.values())) for _, counts in unpacked(corpus[3])]
    falling = -np.sort(-(means @ arrays["outputs"].T))
    np.testing.assert_allclose(sample.scores, falling, atol=1e-4)


def test_a_trial_knows_nothing_of_its_held_out_lines_or_of_their_copies():
    lines = [line.replace("\n", f" own{number}\n") for number, line in enumerate(noisy(300, 0))]
    settings, data = prepared(lines * 2, maxn=0)
    corpus, lots = BagCorpus(settings, data), range(LOTS // 4)
    counts = corpus.counts.copy()
    own = corpus.rows[[data.dictionary.spellings.index(f"own{number}".encode()) for number in range(300)]]
    with corpus.without(lots) as held_out:
        assert 50 < len(held_out) < 100
        assert corpus.lines == 600 - 2 * len(held_out)
        assert Counter(corpus.counts[own, 0].tolist()) == {0: len(held_out), 2: 300 - len(held_out)}
        svm = Svm(settings, corpus, lots)
        assert train_chunks(svm.worker(1), 0, range(svm.chunks)).predictions == corpus.lines
    assert corpus.lines == 600
    assert np.array_equal(corpus.counts, counts)


def test_short_lines_are_held_out_one_by_one_since_they_recur_in_new_text():
    corpus = BagCorpus(*prepared(["__label__a thank you\n", "__label__b go away\n"] * 500))
    with corpus.without(range(LOTS // 4)) as held_out:
        assert 200 < len(held_out) == 1000 - corpus.lines < 300


@pytest.mark.parametrize("arranged", [sorted, lambda lines: lines * 3], ids=["sorted", "copies"])
def test_the_order_of_the_lines_and_their_copies_leave_the_probabilities_true(tmp_path, arranged):
    model = trained(tmp_path, arranged(noisy(3000, 0, labels=10)), thread=1, epoch=5)
    assert calibration_error(model, noisy(6000, 1, labels=10)) < 0.05


def test_a_trial_on_a_sorted_text_holds_out_no_label_whole():
    corpus = BagCorpus(*prepared([f"__label__{n // 8} a b c d e w{n}\n" for n in range(6400)], maxn=0))
    with corpus.without(range(LOTS // 5)) as held_out:
        labels = Counter(unpacked(corpus[chunk])[line][0][0] for chunk, line in held_out[:300])
    assert max(labels.values()) < 7


def test_a_few_lines_cannot_push_all_probabilities_to_where_fasttext_sees_only_ties(tmp_path):
    lines = [f"__label__{n} __label__x{n} about topic{n} and thing{n} here\n" for n in range(20)]
    probabilities = trained(tmp_path, lines).predict([line.strip() for line in lines])[1]
    assert np.min(probabilities) > 0.01


@pytest.mark.parametrize("scale", [3.0, -3.0])
def test_the_regression_finds_the_factors_but_never_turns_the_order_around(scale):
    random = np.random.default_rng(0)
    scores, traits = random.normal(size=(20_000, 3)), random.normal([0, 0, 1], size=(20_000, 3))
    traits[:, 0] = random.random(20_000) / 20
    logits = scale * scores + (traits @ [-40, -2, 1])[:, None]
    found = fitted("one-vs-all", 5, [Sample(scores, random.logistic(size=scores.shape) < logits, traits)]).calibration
    assert found == pytest.approx((3, -40, -2, 1), rel=0.05) if scale > 0 else 0 < found.scale < 0.5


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


def test_quantizing_keeps_the_few_long_rows_that_decide_the_labels(tmp_path):
    lines = [line.replace("\n", f" once{number}\n") for number, line in enumerate(overlapping(8000, 0))]
    model = trained(tmp_path, lines, thread=1, maxn=0, wordNgrams=1)
    (tmp_path / "test").write_text("".join(overlapping(4000, 1)))
    before = model.test(tmp_path / "test")[1]
    model.quantize(thread=1)
    assert model.test(tmp_path / "test")[1] > before - 0.01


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
