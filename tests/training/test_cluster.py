"""`-mpi 1` on real ranks. They take seconds to start, so one job goes through many cases."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import w2v
from tests.corpora import MODES, as_text, planted_groups, share_in_own_group
from tests.training.test_checkpoint import log_without_times
from w2v.engines.replicas import schedule

MPIEXEC = Path(sys.executable).with_name("mpiexec")
SENTENCES, GROUP_OF = planted_groups()
FLAGS = {"size": 8, "sample": 0, "iter": 3}
CASES = {
    **{mode: ("plain", MODES[mode]) for mode in ("cbow-neg", "cbow-hs", "skipgram-neg", "skipgram-hs")},
    "subwords": ("plain", {"maxn": 4}),
    "shards": ("shards", {"min_count": 1, "valid": "plain", "log": "log", "save_vocab": "words"}),
    "empty-shares": ("shards/1.gz", {}),
    "utf-16": ("wide", {"encoding": "utf-16"}),
    "read-vocab": ("plain", {"read_vocab": "listed"}),
    "frozen": ("shards", {"init": "old", "freeze": 1, "min_count": 1}),
    "sentences": (SENTENCES, {}),
    "idle-ranks": ("plain", {"iter": 1}),
}
FAILURES = {"bad-bytes": ("broken", {}), "missing": ("nowhere", {}), "diverged": ("plain", {"alpha": 1000})}

EVERY_CASE = """
import json, logging, numpy, w2v
from w2v.system import machine
from w2v.engines.mpi import ranks
from w2v.engines.replicas import schedule

schedule._MIN_ROUNDS = 30
ranks.PIECE_BYTES = 2000  # Every message is then "too long for MPI".
rank, errors, vectors = ranks.world().rank, {}, {}
logging.basicConfig(filename=f"messages-{rank}", level=logging.INFO)
for name, (corpus, flags) in json.load(open("cases")).items():
    if name == "threads":
        machine.hardware_cores = lambda: 3 * (rank + 1)
    try:
        trained = w2v.train(corpus, mpi=1, **flags)
        vectors |= {name: trained.matrix, f"{name}-words": trained.words}
    except w2v.Error as error:
        errors[name] = str(error)
numpy.savez(f"results-{rank}", **vectors, **errors)
"""

COMMAND = """
import os, pathlib
from w2v.commands.main import main

pathlib.Path(f"pid-{os.environ['PMI_RANK']}").write_text(str(os.getpid()))
main()
"""


@contextmanager
def job(folder, ranks, program, *arguments):
    command = [MPIEXEC, "-n", str(ranks), sys.executable, "-c", program, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def ending(process, stdin=None):
    output, messages = process.communicate(stdin, timeout=300)
    assert "Traceback" not in messages, messages
    return process.returncode, output, messages


def test_three_ranks_train_what_three_replicas_in_one_process_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(schedule, "_MIN_ROUNDS", 30)
    text = as_text(SENTENCES)
    Path("shards").mkdir()
    for name, content in {
        "plain": text.encode(),
        "wide": text.encode("utf-16"),
        "broken": text.encode() + b"\xff\n",
        "listed": "".join(f"{word} 400\n" for word in GROUP_OF).encode(),
        "shards/0": b"",
        "shards/1.gz": gzip.compress(text.encode()),
        "shards/2": f"tied2 tied1\n{text}tied4 tied3 {'x' * 2000}".encode(),
    }.items():
        Path(name).write_bytes(content)
    w2v.train("plain", size=8, iter=1, save_model="old")
    cases = {name: (corpus, {**FLAGS, "threads": 1, **flags}) for name, (corpus, flags) in (FAILURES | CASES).items()}
    Path("cases").write_text(json.dumps(cases | {"threads": ("plain", {**FLAGS, "iter": 120, "threads": 9})}))
    with job(tmp_path, 3, EVERY_CASE) as process:
        assert ending(process) == (0, "", "")
    results = [dict(np.load(f"results-{rank}.npz")) for rank in range(3)]
    log, words, messages = log_without_times(tmp_path), Path("words").read_bytes(), Path("messages-0").read_text()

    for name in CASES:
        corpus, flags = cases[name]
        expected = w2v.train(corpus, **flags | {"deterministic": 1, "threads": 3})
        for result in results:
            assert result[f"{name}-words"].tolist() == expected.words, name
            np.testing.assert_allclose(result[name], expected.matrix, atol=0.01, err_msg=name)
    assert words == Path("words").read_bytes()
    assert log == [pytest.approx(record, abs=1e-3) for record in log_without_times(tmp_path)]
    assert share_in_own_group(results[0]["threads-words"], results[0]["threads"], GROUP_OF) > 0.95
    for result in results:
        assert str(result["bad-bytes"]).startswith("rank 2 on ")
        assert "broken, line 2001: the text is not valid" in str(result["bad-bytes"])
        assert "cannot read nowhere" in str(result["missing"])
        assert "training diverged" in str(result["diverged"])
    assert "in 1 of the 3 ranks' shares: skipped 1 token" in messages
    assert "Training on 2 of 3 ranks, with 2 threads" in messages
    assert "Training on 3 of 3 ranks, with 6 threads" in messages
    assert Path("messages-1").read_text() == Path("messages-2").read_text() == ""


def test_two_ranks_train_the_glove_model_that_two_replicas_do(tmp_path, cli):
    (tmp_path / "c.txt").write_text(as_text(SENTENCES))
    arguments = ["glove", "c.txt", "-size", 8, "-iter", 5, "-binary", 1]
    with job(tmp_path, 2, COMMAND, *arguments, "-mpi", 1, "-threads", 1, "-output", "ranks") as process:
        status, _, messages = ending(process)
    assert (status, messages.count("Training on 2 of 2 ranks"), messages.count("distinct pairs")) == (0, 1, 1)
    cli(*arguments, "-deterministic", 1, "-threads", 2, "-output", "replicas")
    ranks, replicas = (w2v.load(tmp_path / name) for name in ("ranks", "replicas"))
    assert ranks.words == replicas.words
    np.testing.assert_allclose(ranks.matrix, replicas.matrix, atol=1e-4)


def test_a_run_goes_on_with_other_ranks_after_a_signal_to_any_and_after_a_death(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c.txt").write_text(as_text(SENTENCES * 5))
    flags = {**FLAGS, "cbow": 0, "iter": 60, "checkpoint": "state", "log": "log"}
    arguments = ["train", "c.txt", "-mpi", 1, *(f"--{name}={value}" for name, value in flags.items())]

    def stop(ranks, victim, number):
        epochs = len(log_without_times(tmp_path))
        with job(tmp_path, ranks, COMMAND, *arguments) as process:
            while len(log_without_times(tmp_path)) <= epochs:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.002)
            os.kill(process.pid if victim is None else int(Path(f"pid-{victim}").read_text()), number)
            return ending(process)

    status, _, messages = stop(2, 1, signal.SIGTERM)
    assert (status, messages.count("Saved state"), messages.count("Epoch 1/")) == (143, 1, 1)
    status, _, messages = stop(3, None, signal.SIGTERM)
    assert (messages.count("Resuming from state"), messages.count("Saved state")) == (1, 1)
    assert status == 143
    saved = Path("state").read_bytes()
    assert stop(2, 1, signal.SIGKILL)[0] != 0
    assert Path("state").read_bytes() == saved
    assert not Path("c.vec").exists()

    vectors = w2v.train("c.txt", **flags)
    assert share_in_own_group(vectors.words, vectors.matrix, GROUP_OF) > 0.95
    log = log_without_times(tmp_path)
    assert [(record["epoch"], record["words"]) for record in log] == [(epoch + 1, 100_000) for epoch in range(60)]


def test_fasttexts_command_takes_a_corpus_on_stdin(tmp_path):
    with job(tmp_path, 2, COMMAND, "cbow", "-input", "-", "-output", "m", "-dim", 8, "-bucket", 99, "--mpi=1") as run:
        status, _, messages = ending(run, as_text(SENTENCES[:500]))
    assert (status, messages.count("Training on 2 of 2 ranks"), messages.count("Wrote m.bin, m.vec")) == (0, 1, 1)
    assert set(w2v.load(tmp_path / "m.bin").words) == {"</s>", *GROUP_OF}


def test_a_wrong_flag_is_reported_once(tmp_path):
    with job(tmp_path, 2, COMMAND, "train", "c.txt", "-sise", 8, "-mpi", 1) as process:
        assert ending(process) == (2, "", "w2v: error: unknown flag -sise; did you mean -size?\n")


def test_a_rank_that_fails_does_not_wait_for_ever_for_one_that_is_busy(tmp_path):
    program = """if True:
        import time
        from w2v.engines.mpi import ranks
        ranks.PATIENCE_SECONDS = 0.1
        ranks.world().run(lambda: time.sleep(1000), lambda: bytes(1 << 60))
    """
    with job(tmp_path, 2, program) as process:
        status, _, messages = ending(process)
    assert (status != 0, messages.count("w2v: error: rank 1 on "), messages.count("out of memory")) == (True, 1, 1)


def test_without_mpi4py_the_extra_is_named(tmp_path, cli):
    (tmp_path / "mpi4py.py").write_text("raise ModuleNotFoundError")
    assert 'pip install ".[mpi]"' in cli("train", "c.txt", "-mpi", 1, status=1).stderr


def test_one_rank_without_mpi4py_ends_the_job(tmp_path):
    program = f"import os, sys\nif os.environ['PMI_RANK'] == '0': sys.modules['mpi4py'] = None\n{COMMAND}"
    with job(tmp_path, 2, program, "train", "c.txt", "-mpi", 1) as process:
        status, _, messages = ending(process)
    assert (status != 0, messages.count('pip install ".[mpi]"')) == (True, 1)


def test_a_launcher_that_mpi_does_not_know_is_refused(cli):
    launched = {"SLURM_STEP_NUM_TASKS": "4"}
    assert "MPI sees each alone" in cli("train", "c.txt", "-mpi", 1, status=1, env=launched).stderr


@pytest.mark.parametrize("model", ["word2vec", "glove"])
@pytest.mark.parametrize("place", ["0", "1"])
def test_ranks_that_were_not_told_whether_to_train_together_are_refused(monkeypatch, model, place):
    monkeypatch.setenv("PMI_SIZE", "4")
    monkeypatch.setenv("MPI_LOCALRANKID", place)
    with pytest.raises(w2v.Error, match="pass -mpi 1 to train one model, or -mpi 0"):
        w2v.train(SENTENCES, model=model, size=8, iter=1)
    assert len(w2v.train(SENTENCES, model=model, size=8, iter=1, mpi=0)) > 1
