"""The search for flags: where it starts, what it returns, and what a signal leaves."""

import json

import pytest

import w2v.fasttext as ours
from tests.models.classifier.test_svm import noisy
from w2v.models.classifier.autotune import Autotune


@pytest.fixture
def search(tmp_path, monkeypatch):
    """Search until a signal comes at the start of trial number `stop_at`, and return the log."""
    for name, lines in (("train", noisy(1500, 0)), ("valid", noisy(500, 1))):
        (tmp_path / name).write_text("".join(lines))
    run_trial, trials = Autotune._run_trial, []

    def search(stop_at, **flags):
        def interrupted(self, trial):
            trials.append(trial)
            if len(trials) == stop_at:
                raise KeyboardInterrupt
            return run_trial(self, trial)

        monkeypatch.setattr(Autotune, "_run_trial", interrupted)
        files = {"autotuneValidationFile": tmp_path / "valid", "output": tmp_path / "m", "log": tmp_path / "log"}
        with pytest.raises(KeyboardInterrupt):
            ours.train_supervised(tmp_path / "train", autotuneDuration=10**6, thread=1, verbose=0, **files, **flags)
        return [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()] if stop_at > 1 else []

    return search


def test_it_starts_from_the_default_and_a_signal_leaves_the_best_so_far(tmp_path, search):
    log = search(6)
    assert len(log) == 5
    assert log[0]["score"] == ours.train_supervised(tmp_path / "train", thread=1, verbose=0).test(tmp_path / "valid")[1]
    assert ours.load_model(tmp_path / "m.bin").test(tmp_path / "valid")[1] == max(trial["score"] for trial in log)


def test_the_cheap_changes_come_first_and_given_flags_stay(search):
    log = search(6, epoch=4)
    assert [trial["wordNgrams"] for trial in log[:2]] == [2, 1]
    assert {(trial["epoch"], trial["maxn"], trial["lr"]) for trial in log} == {(4, 0, None)}


def test_a_signal_before_any_trial_has_ended_leaves_no_file(tmp_path, search):
    search(1)
    assert not (tmp_path / "m.bin").exists()
