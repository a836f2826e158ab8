import signal
import subprocess
import sys

import pytest

import w2v
from tests.corpora import MODES, as_text, planted_groups, share_in_own_group
from tests.training.test_checkpoint import interrupt, log_without_times
from w2v.engines.replicas import schedule
from w2v.system import machine

SENTENCES, GROUP_OF = planted_groups()
FLAGS = {"size": 8, "sample": 0, "deterministic": 1}
VARIANTS = {name: MODES[name] for name in ("cbow-neg", "cbow-hs", "skipgram-neg", "skipgram-hs")}
VARIANTS |= {"cbow-subwords": {"maxn": 4}, "skipgram-subwords": {"cbow": 0, "maxn": 4}}


@pytest.mark.parametrize("flags", VARIANTS.values(), ids=VARIANTS)
def test_the_bytes_are_the_same_under_load_and_on_any_number_of_cores(flags, monkeypatch):
    monkeypatch.setattr(schedule, "_MIN_ROUNDS", 1)

    def train(count):
        monkeypatch.setattr(machine, "hardware_cores", lambda: count)
        return w2v.train(SENTENCES, threads=3, **FLAGS, **flags)

    alone = train(1)
    with subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"]) as rival:
        try:
            assert train(3).matrix.tobytes() == alone.matrix.tobytes()
        finally:
            rival.kill()
    assert share_in_own_group(alone.words, alone.matrix, GROUP_OF) > 0.95


@pytest.mark.parametrize("mode", ["cbow-neg", "cbow-hs", "skipgram-neg", "skipgram-hs"])
def test_sixty_four_replicas_learn_fifty_words(mode, monkeypatch):
    monkeypatch.setattr(schedule, "_MIN_ROUNDS", 1)
    vectors = w2v.train(SENTENCES * 4, threads=64, iter=20, **FLAGS, **MODES[mode])
    assert share_in_own_group(vectors.words, vectors.matrix, GROUP_OF) > 0.95


def test_a_tiny_corpus_takes_any_number_of_threads_and_one_thread_needs_no_replica():
    def train(**flags):
        return w2v.train([["a", "b", "c"]], min_count=1, size=8, sample=0, **flags).matrix

    assert train(threads=1, deterministic=1).tobytes() == train(threads=1).tobytes()
    assert train(threads=1000, deterministic=1) == pytest.approx(train(threads=1), abs=1e-6)


def test_frozen_vectors_stay_as_they_are(tmp_path):
    old = w2v.train(SENTENCES, size=8, iter=1, save_model=tmp_path / "m")
    text = [[*sentence, "new"] for sentence in SENTENCES]
    new = w2v.train(text, init=tmp_path / "m", freeze=1, threads=2, deterministic=1)
    assert new.matrix[:-1].tobytes() == old.matrix.tobytes()
    assert abs(new["new"]).max() > 0.5 / 8


def test_replicas_that_do_not_fit_are_refused(monkeypatch):
    monkeypatch.setattr(machine, "memory_bytes", lambda: 10_000)
    with pytest.raises(w2v.Error, match=r"2 copies of it, needs .* lower -threads"):
        w2v.train(SENTENCES, threads=2, **FLAGS)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"deterministic": 1, "mpi": 1}, "-deterministic 1 cannot hold with -mpi 1"),
        ({"deterministic": 1, "device": "cuda"}, "-deterministic 1 cannot hold with -device cuda"),
        ({"mpi": 1, "device": "cuda"}, "-mpi 1 trains on CPUs"),
    ],
)
def test_engines_that_do_not_go_together_are_refused(flags, message):
    with pytest.raises(w2v.Error, match=message):
        w2v.train(SENTENCES, **flags)


def test_a_stopped_run_ends_in_the_bytes_of_an_unbroken_one_and_only_with_the_same_threads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.txt").write_text(as_text(planted_groups(groups=300, lines=10_000)[0]))
    flags = {**FLAGS, "threads": 3, "iter": 30, "maxn": 4, "hs": 1, "log": "log"}
    w2v.train("c.txt", save_model="unbroken", **flags)
    log = log_without_times(tmp_path)
    (tmp_path / "log").unlink()

    flags |= {"checkpoint": "state"}
    job = ["train", "c.txt", *(f"--{name}={value}" for name, value in flags.items())]
    assert interrupt(tmp_path, job, signal.SIGTERM, lambda: log_without_times(tmp_path)) == 143
    epochs, job = len(log_without_times(tmp_path)) + 2, [*job, "-checkpoint-seconds", 1e-6]
    assert interrupt(tmp_path, job, signal.SIGKILL, lambda: len(log_without_times(tmp_path)) >= epochs) == -9
    for change, message in [({"threads": 2}, "-threads 3, not 2"), ({"deterministic": 0}, "-deterministic 1, not 0")]:
        with pytest.raises(w2v.Error, match=f"made with {message}"):
            w2v.train("c.txt", **flags | change)
    w2v.train("c.txt", save_model="resumed", **flags)
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()
    assert log_without_times(tmp_path) == log
