"""Kill and resume, with real processes and real signals."""

import dataclasses
import errno
import json
import os
import pty
import signal
import subprocess
import sys
import time

import pytest

import w2v
from tests.corpora import as_text, planted_groups
from w2v.api.embeddings import model_of
from w2v.formats.model_file import write_model
from w2v.training.loop import Loop

TEXT = as_text(planted_groups(lines=5000)[0])
EPOCHS = 30


@pytest.fixture
def job(tmp_path):
    (tmp_path / "c.txt").write_text(TEXT)
    return ["train", "c.txt", "-size", 16, "-sample", 0, "-iter", EPOCHS, "-threads", 1, "-cbow", 0, "-log", "log"]


def interrupt(folder, arguments, number, when, program=(sys.executable, "-m", "w2v")):
    process = subprocess.Popen([*program, *map(str, arguments)], cwd=folder, stderr=subprocess.PIPE)
    while not when():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    process.send_signal(number)
    messages = process.communicate(timeout=60)[1].decode()
    assert "Traceback" not in messages
    assert "error" not in messages
    return process.returncode


def log_without_times(folder):
    lines = (folder / "log").read_text().splitlines() if (folder / "log").exists() else []
    return [{**json.loads(line), "seconds": 0} for line in lines]


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize("flags", [[], ["-hs", 1, "-maxn", 4]], ids=["plain", "subwords"])
def test_a_run_stopped_in_every_way_ends_in_the_bytes_of_an_unbroken_one(tmp_path, cli, job, flags):
    job = [*job, *flags, "-save-model", "m.w2v"]
    cli(*job)
    expected = [(tmp_path / name).read_bytes() for name in ("c.vec", "m.w2v")], log_without_times(tmp_path)
    for name in ("c.vec", "m.w2v", "log"):
        (tmp_path / name).unlink()
    job += ["-checkpoint", "state"]

    def after(epochs):
        return lambda: len(log_without_times(tmp_path)) >= epochs

    assert interrupt(tmp_path, job, signal.SIGINT, after(1)) == 130
    assert interrupt(tmp_path, job, signal.SIGTERM, after(len(log_without_times(tmp_path)) + 1)) == 143
    assert interrupt(tmp_path, job, signal.SIGHUP, after(len(log_without_times(tmp_path)) + 1)) == 129
    assert names(tmp_path) == {"c.txt", "log", "state"}
    assert len(w2v.load(tmp_path / "state")) == 51
    # First with the log ahead of the checkpoint, then while it saves without a pause.
    for seconds in (300, 1e-6):
        later = after(len(log_without_times(tmp_path)) + 2)
        assert interrupt(tmp_path, [*job, "-checkpoint-seconds", seconds], signal.SIGKILL, later) == -signal.SIGKILL
    assert "Resuming from state" in cli(*job).stderr
    assert ([(tmp_path / name).read_bytes() for name in ("c.vec", "m.w2v")], log_without_times(tmp_path)) == expected
    assert names(tmp_path) == {"c.txt", "c.vec", "m.w2v", "log"}


def test_a_changed_run_is_refused_by_name_and_other_threads_are_not(tmp_path, job, monkeypatch):
    interrupt(tmp_path, [*job, "-checkpoint", "state"], signal.SIGTERM, lambda: log_without_times(tmp_path))
    monkeypatch.chdir(tmp_path)
    saved = (tmp_path / "state").read_bytes()
    flags = {"size": 16, "sample": 0, "iter": EPOCHS, "cbow": 0, "checkpoint": "state", "log": "log"}
    (tmp_path / "reordered.txt").write_text("".join(reversed(TEXT.splitlines(keepends=True))))
    for corpus, change, message in [
        ("c.txt", {"window": 4}, "made with -window 5, not 4"),
        ("c.txt", {"cbow": 1, "alpha": 0.025}, "made with -cbow 0, not 1"),
        ("reordered.txt", {}, "another corpus"),
        ("c.txt", {"checkpoint": "reordered.txt"}, "cannot resume from -checkpoint reordered.txt"),
    ]:
        with pytest.raises(w2v.Error, match=message):
            w2v.train(corpus, **{**flags, **change})
    assert (tmp_path / "state").read_bytes() == saved
    w2v.train("c.txt", threads=2, **flags)
    assert [record["epoch"] for record in log_without_times(tmp_path)] == list(range(1, EPOCHS + 1))


def test_a_signal_without_a_checkpoint_leaves_the_old_output_and_nothing_else(tmp_path, job):
    (tmp_path / "c.vec").write_text("old")
    assert interrupt(tmp_path, [*job, "-temp-dir", "."], signal.SIGTERM, lambda: log_without_times(tmp_path)) == 143
    assert ((tmp_path / "c.vec").read_text(), names(tmp_path)) == ("old", {"c.txt", "c.vec", "log"})


def test_another_init_or_valid_or_an_empty_text_is_refused_and_leaves_the_checkpoint(tmp_path, job, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (1, 2):
        w2v.train("c.txt", size=16, iter=1, seed=seed, output=f"{seed}.vec")
    interrupt(
        tmp_path, [*job, "-checkpoint", "state", "-init", "1.vec"], signal.SIGTERM, lambda: log_without_times(tmp_path)
    )
    flags = {"sample": 0, "size": 16, "iter": EPOCHS, "cbow": 0, "checkpoint": "state", "init": "1.vec"}
    for corpus, change, name in [
        ("c.txt", {"init": "2.vec"}, "-init"),
        ("c.txt", {"valid": "c.txt"}, "-valid"),
        ([], {}, "corpus"),
    ]:
        with pytest.raises(w2v.Error, match=f"made from another {name}"):
            w2v.train(corpus, **{**flags, **change})
    assert "state" in names(tmp_path)


def test_under_nohup_the_run_goes_on(tmp_path, job):
    program = ["nohup", sys.executable, "-m", "w2v"]
    assert interrupt(tmp_path, job, signal.SIGHUP, lambda: log_without_times(tmp_path), program) == 0
    assert len(log_without_times(tmp_path)) == EPOCHS


def test_a_run_whose_terminal_is_gone_still_finishes(tmp_path, job):
    terminal, far_end = pty.openpty()
    process = subprocess.Popen([sys.executable, "-m", "w2v", *map(str, job)], cwd=tmp_path, stderr=far_end)
    os.close(far_end)
    os.read(terminal, 1)
    os.close(terminal)
    assert process.wait(150) == 0
    assert len(w2v.load(tmp_path / "c.vec")) == 51


def test_a_python_caller_without_a_handler_is_saved_before_the_signal_ends_it(tmp_path, job):
    script = """
import signal, w2v
from w2v.models.word2vec.learner import Word2Vec
Word2Vec.check = lambda *_: signal.raise_signal(signal.SIGTERM)
w2v.train("c.txt", size=16, checkpoint="state")
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == -signal.SIGTERM
    assert len(w2v.load(tmp_path / "state")) == 51


@pytest.mark.parametrize("flag", ["checkpoint", "log"])
def test_a_second_run_with_the_same_file_is_refused_and_harms_nothing(tmp_path, job, monkeypatch, flag):
    flags, end_epoch = {"size": 16, "iter": 3, flag: tmp_path / "file"}, Loop._end_epoch
    if flag == "checkpoint":
        flags["checkpoint_seconds"] = 1e-6

    def start_another(*args):
        end_epoch(*args)
        before = (tmp_path / "file").read_bytes()
        with pytest.raises(w2v.Error, match="another run is writing"):
            w2v.train([["never", "read"], None], **flags)
        assert (tmp_path / "file").read_bytes() == before

    monkeypatch.setattr(Loop, "_end_epoch", start_another)
    w2v.train(tmp_path / "c.txt", **flags)
    assert names(tmp_path) == ({"c.txt", "file"} if flag == "log" else {"c.txt"})


@pytest.fixture
def stopped(tmp_path, monkeypatch, job):
    """Stop a run with the checkpoint `state` after its first epoch, and return a function that resumes it."""
    monkeypatch.chdir(tmp_path)

    def train():
        return w2v.train("c.txt", size=16, iter=2, threads=1, checkpoint="state")

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Loop, "_write_log", lambda _: signal.raise_signal(signal.SIGINT))
        train()
    return train


def test_a_cut_or_altered_checkpoint_gets_the_cause_and_the_remedy(tmp_path, stopped):
    whole = (tmp_path / "state").read_bytes()
    altered = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (30, len(whole) // 2, len(whole) - 9)]
    for content in [whole[:5], whole[:40], whole[:-1], bytes(len(whole)), *altered]:
        (tmp_path / "state").write_bytes(content)
        with pytest.raises(w2v.Error, match=r"cannot resume from -checkpoint state: state.* delete it"):
            stopped()
        assert (tmp_path / "state").read_bytes() == content


@pytest.mark.parametrize(
    "change", [{"epoch": -1}, {"epoch": 2}, {"place": 10**6}, {"tally": 3}, {"seconds": "x"}, {"more": 1}], ids=str
)
def test_a_position_that_no_run_could_have_saved_is_refused(tmp_path, stopped, change):
    model = model_of(w2v.load("state"))
    run = {**model.run, "position": model.run["position"] | change}
    with open("changed", "wb") as stream:
        write_model(stream, dataclasses.replace(model, run=run))
    os.replace("changed", "state")
    with pytest.raises(w2v.Error, match="To start over, delete it"):
        stopped()


def test_a_checkpoint_that_cannot_be_deleted_is_emptied_and_then_counts_as_none(tmp_path, stopped, monkeypatch):
    def unlink(path, real=os.unlink):
        if os.path.basename(path) == "state":
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
        real(path)

    monkeypatch.setattr(os, "unlink", unlink)
    resumed = stopped()
    assert (tmp_path / "state").read_bytes() == b""
    assert stopped().matrix.tobytes() == resumed.matrix.tobytes()
