import json
import signal
from itertools import pairwise

import numpy as np
import pytest

from tests.corpora import planted_groups, share_in_own_group
from tests.naive_counts import random_sentences
from w2v.errors import Error
from w2v.models.glove.flags import GloveSettings
from w2v.models.glove.learner import Glove
from w2v.models.glove.run import train_glove
from w2v.training.job import VectorJob

SENTENCES = random_sentences(200, 2000)


def glove(sentences=SENTENCES, **flags):
    settings = GloveSettings.parse({"size": 10, "iter": 3, "min_count": 1, "threads": 1, **flags})
    with VectorJob(settings, [], settings.output, sentences) as job:
        return train_glove(settings, job)


def assert_same(model, other):
    for name, array in model.arrays.items():
        np.testing.assert_array_equal(array, other.arrays[name], name)


@pytest.mark.parametrize(
    "flags", [{}, {"threads": 2}, {"threads": 2, "deterministic": 1}, {"symmetric": 0}, {"distance_weighting": 0}]
)
def test_planted_groups_are_recovered(flags):
    sentences, groups = planted_groups()
    with_strays = [[*sentence, other[0]] for sentence, other in pairwise(sentences)]
    model = glove(with_strays, iter=50, **flags)
    assert share_in_own_group(model.words, model.vectors, groups) > 0.95


def test_memory_changes_nothing_and_the_seed_does():
    assert_same(glove(), glove(memory=0.0001))
    assert not np.array_equal(glove().vectors, glove(seed=2).vectors)


def test_the_vectors_are_the_sum_of_both_sides_unless_one_is_asked_for():
    inputs, outputs = (glove(vectors=side).vectors for side in ("input", "output"))
    np.testing.assert_array_equal(glove().vectors, inputs + outputs)


def test_the_log_has_words_rate_and_a_falling_loss(tmp_path):
    glove(log=tmp_path / "log", eta=0.04)
    log = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    words = sum(map(len, SENTENCES))
    assert [(each["epoch"], each["words"], each["alpha"]) for each in log] == [(n, words, 0.04) for n in (1, 2, 3)]
    assert log[0]["loss"] > log[1]["loss"] > log[2]["loss"] > 0


def test_deterministic_replicas_give_the_same_weights_on_any_number_of_cores(monkeypatch):
    models = []
    for cores in (1, 2):
        monkeypatch.setattr("w2v.system.machine.hardware_cores", lambda cores=cores: cores)
        models.append(glove(threads=2, deterministic=1))
    assert_same(*models)
    assert not np.array_equal(models[0].vectors, glove().vectors)


@pytest.mark.parametrize("flags", [{}, {"threads": 2, "deterministic": 1}], ids=["one-thread", "deterministic"])
def test_an_interrupted_run_resumes_to_the_same_weights_and_sums_with_any_memory(tmp_path, monkeypatch, flags):
    checkpoint, rate, epochs = tmp_path / "checkpoint", Glove.rate, []

    def interrupting(self, epoch, index):
        if epoch == 1 and epoch not in epochs:
            signal.raise_signal(signal.SIGINT)
        epochs.append(epoch)
        return rate(self, epoch, index)

    monkeypatch.setattr(Glove, "rate", interrupting)
    with pytest.raises(KeyboardInterrupt):
        glove(checkpoint=checkpoint, **flags)
    with pytest.raises(Error, match="-x-max 10, not 5"):
        glove(checkpoint=checkpoint, x_max=5, **flags)
    with pytest.raises(Error, match="was made with -deterministic"):
        glove(checkpoint=checkpoint, threads=2, deterministic=not flags)
    epochs[:] = [1]
    resumed = glove(checkpoint=checkpoint, memory=0.0001, **flags)
    assert 0 not in epochs and not checkpoint.exists()
    assert_same(resumed, glove(**flags))


@pytest.mark.parametrize("eta", [20, 1_000_000])
def test_a_rate_that_diverges_is_named_and_nothing_is_written(tmp_path, eta):
    with pytest.raises(Error, match=r"diverged.*-eta"):
        glove(eta=eta, output=tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("flags", [{}, {"x_max": 1e9, "alpha": 10}, {"x_max": 1e-9}, {"alpha": 0}, {"size": 1}])
def test_one_pair_is_enough_under_any_weighting(flags):
    model = glove([["<unk>", "b"]], **flags)
    assert model.words == ["</s>", "<unk>", "b"] and np.isfinite(model.vectors).all()


def test_a_corpus_without_a_pair_is_refused():
    with pytest.raises(Error, match="no pair"):
        glove([["a"], ["b"], ["a"]])


def test_a_model_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("w2v.system.machine.memory_bytes", lambda: 10_000_000)
    with pytest.raises(Error, match="lower -size"):
        glove(size=10_000)
