"""Whole runs, and batches on their way through the GPU."""

import json
import signal

import numpy as np
import pytest

import w2v
from tests.corpora import MODES, as_text, planted_groups, settings_and_corpus, share_in_own_group
from w2v.engines.threads import Threads
from w2v.learner import Progress
from w2v.models.word2vec.cuda import engine as engine_module
from w2v.models.word2vec.cuda.engine import Cuda, prepare
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights

SENTENCES, GROUP_OF = planted_groups(groups=3, members=4, lines=100, length=6)
SMALL = {"size": 16, "sample": 0, "window": 2, "iter": 2, "alpha": 0.1, "threads": 1}
ON_GPU = {**SMALL, "device": "cuda"}


def logged(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("maxn", [0, 3])
@pytest.mark.parametrize("mode", [mode for mode in MODES if "softmax" not in mode])
def test_planted_groups_are_recovered_from_a_tiny_corpus(gpu, mode, maxn):
    trained = w2v.train(SENTENCES, maxn=maxn, **ON_GPU, **MODES[mode])
    assert share_in_own_group(trained.words, trained.matrix, GROUP_OF) == 1


def test_the_log_is_that_of_the_cpu_and_validation_sees_the_gpus_weights(gpu, tmp_path):
    (tmp_path / "valid").write_text(as_text(SENTENCES[:50]))
    for device in ("cpu", "cuda"):
        w2v.train(SENTENCES, device=device, hs=1, negative=0, log=tmp_path / device, valid=tmp_path / "valid", **SMALL)
    for ours, cpus in zip(logged(tmp_path / "cuda"), logged(tmp_path / "cpu"), strict=True):
        close = {name: pytest.approx(cpus[name], rel=0.03) for name in ("loss", "valid_loss")}
        assert ours == {**cpus, **close, "seconds": ours["seconds"]}


@pytest.mark.parametrize("maxn", [0, 3])
def test_init_with_freeze_keeps_the_old_vectors_and_learns_a_new_word(gpu, tmp_path, maxn):
    old = w2v.train(SENTENCES, maxn=maxn, save_model=tmp_path / "old", **{**SMALL, "iter": 10})
    word = SENTENCES[0][0]
    renamed = [["12345" if each == word else each for each in sentence] for sentence in SENTENCES]
    new = w2v.train(renamed, init=tmp_path / "old", freeze=1, **ON_GPU)
    np.testing.assert_allclose(new.matrix[: len(old)], old.matrix, atol=1e-6)
    assert [GROUP_OF[near] for near, _ in new.nearest("12345")[:4]] == [GROUP_OF[word]] * 4


@pytest.mark.parametrize("hs", [0, 1])
def test_a_small_update_learns_a_new_word_and_hardly_moves_the_old_ones(gpu, tmp_path, hs):
    flags = {"size": 16, "sample": 0, "window": 2, "hs": hs, "negative": 5 - 5 * hs, "iter": 5}
    old = w2v.train(SENTENCES * 100, save_model=tmp_path / "old", **flags)
    word = SENTENCES[0][0]
    renamed = [["12345" if each == word else each for each in sentence] for sentence in SENTENCES]
    cpu, new = (w2v.train(renamed, init=tmp_path / "old", device=device, **flags) for device in ("cpu", "cuda"))
    assert GROUP_OF[new.nearest("12345")[0][0]] == GROUP_OF[word]
    on_cpu, on_gpu = (np.linalg.norm(each.matrix[: len(old)] - old.matrix) for each in (cpu, new))
    assert on_gpu < min(2 * on_cpu, 0.1 * np.linalg.norm(old.matrix))


def interrupted(monkeypatch, engine, **flags):
    """Train until a SIGINT comes, at the engine's first look at the signals."""
    run = engine.run

    def run_with_a_signal(self, progress, keep_going):
        signal.raise_signal(signal.SIGINT)
        run(self, progress, keep_going)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(engine, "run", run_with_a_signal)
        w2v.train(SENTENCES, **flags)


def test_a_run_stopped_after_each_batch_ends_in_the_vectors_of_an_unbroken_one(gpu, tmp_path, monkeypatch):
    for _ in range(4):
        interrupted(monkeypatch, Cuda, checkpoint=tmp_path / "state", **ON_GPU)
    resumed = w2v.train(SENTENCES, checkpoint=tmp_path / "state", **ON_GPU)
    np.testing.assert_array_equal(resumed.matrix, w2v.train(SENTENCES, **ON_GPU).matrix)


@pytest.mark.parametrize(("engine", "first", "second"), [(Cuda, "cuda", "cpu"), (Threads, "cpu", "cuda")])
def test_a_checkpoint_moves_between_the_engines(gpu, tmp_path, monkeypatch, caplog, engine, first, second):
    flags = {**SMALL, "checkpoint": tmp_path / "state", "log": tmp_path / "log"}
    interrupted(monkeypatch, engine, device=first, **flags)
    caplog.set_level("INFO", "w2v")
    trained = w2v.train(SENTENCES, device=second, **flags)
    assert "Resuming" in caplog.text
    assert [record["words"] for record in logged(tmp_path / "log")] == [600, 600]
    assert share_in_own_group(trained.words, trained.matrix, GROUP_OF) == 1


def test_a_diverging_rate_stops_the_run_and_is_named(gpu):
    with pytest.raises(w2v.Error, match=r"diverged.*-alpha below 1000"):
        w2v.train(SENTENCES, **{**ON_GPU, "alpha": 1000})


@pytest.mark.parametrize("pausing", [False, True])
def test_batches_bring_every_token_to_one_warp_once_an_epoch(gpu, monkeypatch, pausing):
    """Each word occurs once. With a context of fixed vectors and a tiny rate, its output row counts its turns."""
    monkeypatch.setattr(engine_module, "max_warps", lambda learner: 3)
    text = " ".join(map(str, range(2000)))
    settings, corpus = settings_and_corpus(text, sample=0, size=1, negative=1, window=1, alpha=1e-5, iter=10**6)
    weights = new_weights(settings, corpus.vocabulary)
    weights.inputs[:, 0] = 1
    learner = Word2Vec(settings, corpus, weights)
    learner.tables.sampler.noise[:] = 0  # Every negative is now </s>.
    engine = prepare(settings)(learner)
    for epoch in range(2):
        progress, runs = Progress(epoch), 0
        while progress.chunk_index < learner.chunks:
            engine.run(progress, lambda: not pausing)
            runs += 1
        assert (learner.chunks, runs) == (8, 3 if pausing else 1)
        assert progress.stats.words == progress.stats.predictions == 2000
        engine.synchronize()
        np.testing.assert_allclose(weights.outputs[1:, 0], (epoch + 1) * 1e-5 / 2, rtol=0.01)


def test_the_next_batch_is_queued_before_the_host_waits_for_the_last(emulate):
    cupy, trained = emulate(), []
    settings, corpus = settings_and_corpus(as_text(SENTENCES), **SMALL)
    engine = prepare(settings)(Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary)))

    def keep_going():
        trained.append(cupy.launches.count(("train", 1)))
        return True

    engine.run(Progress(), keep_going)
    assert trained == [0, 1], "the emulated GPU works only while the host waits"
    assert any(stream.busy for stream in cupy.streams), "the next epoch's first batch is on its way"
