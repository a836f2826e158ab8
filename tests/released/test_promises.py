"""What was released keeps working, and the files that it wrote open whole.

Each folder here was written by `scripts/record_release.py` with the release that it is named after, and never changes.
"""

import json
import os
import pickle
import re
import shutil

import numpy as np
import pytest

import w2v
from scripts import record_release as today
from tests.released import changes
from w2v.commands import main

RELEASES = sorted(path.parent for path in today.RELEASES.glob("*/files.json"))


def recorded(release, file):
    return json.loads((release / f"{file}.json").read_text("utf-8"))


def each(file, part):
    """Run a test for every entry of one part of every release's record, as `name` and `then`."""
    entries = [(release, *entry) for release in RELEASES for entry in recorded(release, file).get(part, {}).items()]
    ids = [f"{release.name} {name}" for release, name, _ in entries]
    return pytest.mark.parametrize(("release", "name", "then"), entries, ids=ids)


@pytest.fixture
def folder(release, tmp_path):
    return shutil.copytree(release, tmp_path / "release")


@pytest.fixture
def run(monkeypatch, capfd):
    """Run `w2v LINE` in a folder, within this process. It has to succeed, though some words may be unknown."""

    def run(folder, line):
        monkeypatch.chdir(folder)
        status = main._run(line.split())
        printed = capfd.readouterr()
        assert status in (0, 3), printed.err
        return printed

    return run


def assert_alike(now, then, changed=()):
    """Compare JSON. Numbers may differ by rounding, and an object may have gained keys."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys()
        for key in then.keys() - set(changed):
            assert_alike(now[key], then[key], changed)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_alike(*pair, changed)
    else:
        assert now == (pytest.approx(then, rel=1e-4, abs=2e-5) if isinstance(then, float) else then)


def test_both_releases_are_on_record():
    assert [release.name for release in RELEASES[:2]] == ["0.1.0", "0.1.0+f17db9f"]


@each("interface", "commands")
def test_a_command_keeps_its_flags_with_their_values_and_defaults(run, release, name, then):
    now = today.flags(run(release, f"{name} -h").out)
    now = {old: now[new] for old, new in changes.SPELLINGS.items() if new in now} | now
    assert then
    assert then.keys() <= now.keys()
    lost = {f"{name} {flag} {fact}" for flag, facts in then.items() for fact in facts if fact not in now[flag]}
    assert lost <= changes.HELP.keys()


@pytest.mark.parametrize("release", RELEASES[:1])
def test_a_flag_keeps_its_three_spellings(run, release):
    assert len(run(release, "distance text.vec --top=2 cat --json 0 -debug 0").out.splitlines()) == 2


@pytest.mark.parametrize("release", RELEASES[1:2])
@pytest.mark.parametrize("command", ["test", "test-label", "predict", "predict-prob"])
def test_a_flag_that_help_spells_anew_keeps_its_old_spelling(run, release, command):
    assert run(release, f"{command} tree.bin labelled.txt {' 1 '.join(changes.SPELLINGS)} 1").out


@each("interface", "json")
def test_json_output_keeps_its_keys(run, release, name, then):
    assert set(then) <= set(today.json_keys(run(release, f"{name} -json 1").out))


@each("interface", "log")
def test_the_log_keeps_its_keys_and_the_stored_vocabulary_is_read_whole(run, release, folder, name, then):
    (folder / "log.jsonl").unlink()
    (folder / "vocabulary.txt").rename(folder / "stored.txt")
    with open(folder / "corpus.txt", "a") as corpus:
        corpus.write("newer " * 9)
    run(folder, f"{name} -read-vocab stored.txt")
    assert set(then) <= set(today.json_keys((folder / "log.jsonl").read_text()))
    assert (folder / "vocabulary.txt").read_bytes() == (release / "vocabulary.txt").read_bytes()


@each("interface", "python")
def test_a_python_name_takes_the_same_calls(release, name, then):
    now = today.python_names()[name]
    positional = [parameter for parameter in then if parameter.startswith("positional")]
    assert now[: len(positional)] == positional
    assert set(then) <= set(now)
    assert all("=" in added or "*" in added for added in set(now) - set(then))


@each("files", "contents")
def test_a_stored_file_has_the_same_words_and_vectors(release, name, then):
    assert today.contents(release / name) == then


@each("files", "info")
def test_a_stored_model_has_all_its_arrays_and_settings(run, release, name, then):
    now = json.loads(run(release, f"info {name} -json 1").out)
    assert then.pop("settings").items() <= now["settings"].items()
    assert then.items() <= now.items()


@each("files", "answers")
def test_a_stored_model_gives_the_same_answers(run, release, name, then):
    changed = changes.ANSWERS.get(name.split()[0], {})
    assert then
    assert_alike(today.json_lines(run(release, f"{name} -json 1").out), then, changed)


@each("files", "pickles")
def test_a_pickle_gives_the_same_answers(release, name, then):
    assert_alike(today.answers_of(pickle.loads((release / name).read_bytes())), then)


@each("files", "unseen")
def test_stored_subwords_compose_the_same_vector(release, name, then):
    np.testing.assert_allclose(w2v.load(release / name)["cats"], then, atol=1e-6)


@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_model_keeps_its_counts_n_grams_and_output_vectors(release, tmp_path):
    w2v.load(release / "subwords.w2v").save(tmp_path / "whole.bin", "fasttext")
    assert (tmp_path / "whole.bin").read_bytes() == (release / "fasttext.bin").read_bytes()


@each("files", "exports")
def test_an_export_has_the_same_files_and_bytes(release, tmp_path, name, then):
    w2v.load(release / "binary.bin").save(tmp_path / then, name)
    written = os.listdir(tmp_path)
    assert len(written) == 2
    assert all((tmp_path / file).read_bytes() == (release / file).read_bytes() for file in written)


@each("files", "stopped runs")
def test_a_stored_checkpoint_resumes_to_the_same_vectors(run, release, folder, name, then):
    record = recorded(release, "files")
    if "long.txt" in then:
        today.write_long_corpus(folder, record["long repeats"])
    messages = run(folder, f"{then} -checkpoint {name} {today.output_flag(then, 'resumed')}").err
    percentage = record.get("stopped at", {}).get(name, r"[1-9]\d?%")
    assert re.search(f"Resuming .* at {percentage}", messages)
    now, finished = w2v.load(folder / "resumed.vec"), w2v.load(release / f"{name}.finished.vec")
    assert now.words == finished.words
    # Another CPU or order of additions rounds differently, over millions of tiny steps. The checkpoint is 0.9 away.
    found, expected = now.matrix, finished.matrix
    # The random draws, which have changed, decide the topics' numbers. test_lda.py checks the resumed state exactly.
    if name.startswith("lda"):
        found, expected = (each[:, np.argsort(each.argmax(axis=0))] for each in (found, expected))
    assert np.linalg.norm(found - expected) < 0.03 * np.linalg.norm(expected)
