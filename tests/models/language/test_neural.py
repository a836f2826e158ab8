import json

import numpy as np
import pytest

import w2v
from tests.corpora import as_text, planted_groups, share_in_own_group
from w2v.models.language.neural.learner import _step
from w2v.models.language.neural.network import Minibatch, Weights, contexts_at, gradients, log_probabilities

WORDS, SIZE, HIDDEN = 7, 3, 4
TOKENS = np.array([1, 2, 2, 0, 5, 6, 1, 0], np.int32)


def network():
    random = np.random.default_rng(0)
    return Weights(
        *(random.normal(size=shape) for shape in ((WORDS, SIZE), WORDS, (2 * SIZE, HIDDEN), HIDDEN, (HIDDEN, SIZE)))
    )


def test_gradients_agree_with_finite_differences():
    model, random = network(), np.random.default_rng(1)
    masks = (2.0 * random.integers(2, size=(8, columns)) for columns in (2 * SIZE, HIDDEN))
    batch = Minibatch(
        contexts_at(TOKENS, np.arange(8), 2), TOKENS, np.array([0, 2, 4, 4]), random.normal(size=4), *masks
    )
    _, words, slopes = gradients(model, batch)
    for name, array, slope in zip(Weights._fields, model, slopes, strict=True):
        found, expected = np.zeros_like(array), np.zeros_like(array)
        np.add.at(found, words[: len(slope)] if name in ("vectors", "biases") else slice(None), slope)
        for at in np.ndindex(array.shape):
            for sign in (1, -1):
                array[at] += sign * 1e-6
                expected[at] += sign * gradients(model, batch)[0] / 2e-6
                array[at] -= sign * 1e-6
        np.testing.assert_allclose(found, expected, atol=1e-6, err_msg=name)


def test_a_step_is_rmsprop_with_decoupled_decay_on_the_summed_gradients_of_each_row():
    random, rows, places = np.random.default_rng(0), np.array([3, 0, 3, 5, 3], np.int32), np.full(WORDS, -1, np.int32)
    matrix, squares = random.random((2, WORDS, 21), np.float32)
    grads, sums = random.standard_normal((5, 21), np.float32), np.zeros_like(matrix)
    np.add.at(sums, rows, grads)
    is_listed = np.isin(np.arange(WORDS), rows)[:, None]
    new_squares = np.where(is_listed, 0.99 * squares + 0.01 * sums**2, squares)
    new_matrix = np.where(is_listed, (1 - 0.1 * 0.5) * matrix - 0.1 * sums / (np.sqrt(new_squares) + 1e-6), matrix)
    _step(matrix, squares, rows, grads, places, 0.1, 0.5)
    np.testing.assert_allclose([matrix, squares], [new_matrix, new_squares], atol=1e-6)
    assert (places == -1).all()


def test_a_stopped_run_resumes_to_the_same_bytes(tmp_path):
    lines, _ = planted_groups(lines=220)
    (tmp_path / "v.txt").write_text(as_text(lines[:20]))
    flags = {"model": "nnlm", "size": 8, "hidden": 8, "iter": 5, "threads": 1, "valid": tmp_path / "v.txt"}
    w2v.train(lines[20:], save_model=tmp_path / "whole", **flags)
    epochs = []

    def stop_once(record, _):
        epochs.append(record["epoch"])
        if epochs == [1, 2]:
            raise KeyboardInterrupt

    flags |= {"checkpoint": tmp_path / "run", "save_model": tmp_path / "resumed", "on_epoch": stop_once}
    with pytest.raises(KeyboardInterrupt):
        w2v.train(lines[20:], **flags)
    w2v.train(lines[20:], **flags)
    assert epochs == [1, 2, 3, 4, 5]
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


def test_scoring_is_exactly_normalised_and_stays_inside_a_sentence(monkeypatch):
    monkeypatch.setattr("w2v.models.language.neural.network._SCORES_AT_ONCE", 3 * 256)
    tokens = np.array([[3, 0, 4, word] for word in range(WORDS)]).ravel()
    assert np.exp(log_probabilities(network(), tokens, np.arange(3, len(tokens), 4))).sum() == pytest.approx(1)
    assert contexts_at(TOKENS, np.array([0, 3, 5]), 3).tolist() == [[0, 0, 0], [2, 2, 1], [5, 0, 0]]


def test_it_learns_planted_groups_with_a_sampled_softmax_and_keeps_its_best_epoch(cli, tmp_path):
    lines, group_of = planted_groups(groups=60, lines=2100)
    (tmp_path / "c.txt").write_text(as_text(lines[100:]))
    (tmp_path / "v.txt").write_text(as_text(lines[:100]))
    flags = ["-size", 24, "-hidden", 48, "-order", 3, "-dropout", 0, "-alpha", 0.02, "-iter", 300, "-valid", "v.txt"]
    messages = cli("nnlm", "c.txt", *flags, "-log", "log").stderr
    assert "is kept" in messages
    assert {line.split()[0] for line in messages.splitlines() if ", perplexity" in line} == {"Epoch"}
    best = min(json.loads(line)["valid_perplexity"] for line in (tmp_path / "log").read_text().splitlines())
    assert json.loads(cli("perplexity", "c.nnlm.w2v", "v.txt", "-json", 1).stdout)["perplexity"] == pytest.approx(
        best, 1e-3
    )
    assert best < 40  # Counting words alone gives over 400.
    vectors = w2v.load(tmp_path / "c.nnlm.w2v")
    assert share_in_own_group(vectors.words, vectors.matrix, group_of) > 0.9

    cli("nnlm", "c.txt", "-init", "c.nnlm.w2v", "-iter", 1, "-alpha", 1e-9, "-save-model", "next.w2v")
    warm = w2v.load(tmp_path / "next.w2v")
    assert share_in_own_group(warm.words, warm.matrix, group_of) > 0.9


def test_a_tiny_corpus_is_learned_and_only_a_wild_rate_diverges():
    lines = [list("abc")] * 6
    assert w2v.train(lines, model="nnlm").perplexity("a b c") < 1.1
    with pytest.raises(w2v.Error, match=r"diverged.* below 1000"):
        w2v.train(lines, model="nnlm", alpha=1000)
