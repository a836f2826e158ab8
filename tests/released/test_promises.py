"""What was released keeps working, and the files that it wrote open whole.

Each folder here was written by `scripts/record_release.py` with the release that it is named after, and never changes.
"""

import json
import os
import re
import shutil

import numpy as np
import pytest

import w2v
from scripts import record_release as today

RELEASES = sorted(path.parent for path in today.RELEASES.glob("*/files.json"))


def recorded(release, file):
    return json.loads((release / f"{file}.json").read_text("utf-8"))


def each(file, part):
    """Run a test for every entry of one part of every release's record, as `name` and `then`."""
    entries = [(release, *entry) for release in RELEASES for entry in recorded(release, file)[part].items()]
    ids = [f"{release.name} {name}" for release, name, _ in entries]
    return pytest.mark.parametrize(("release", "name", "then"), entries, ids=ids)


@pytest.fixture
def folder(release, tmp_path):
    return shutil.copytree(release, tmp_path / "release")


def test_the_first_release_is_on_record():
    assert RELEASES[0].name == "0.1.0"


@each("interface", "commands")
def test_a_command_keeps_its_flags_with_their_values_and_defaults(release, name, then):
    now = today.flags(release, name)
    assert then
    assert [flag for flag, facts in then.items() if flag not in now or not set(facts) <= set(now[flag])] == []


@pytest.mark.parametrize("release", RELEASES[:1])
def test_a_flag_keeps_its_three_spellings(release):
    assert len(today.run(release, "distance text.vec --top=2 cat --json 0 -debug 0").stdout.splitlines()) == 2


@each("interface", "json")
def test_json_output_keeps_its_keys(release, name, then):
    assert set(then) <= set(today.json_keys(today.run(release, f"{name} -json 1").stdout))


@each("interface", "log")
def test_the_log_keeps_its_keys_and_the_stored_vocabulary_is_read_whole(release, folder, name, then):
    (folder / "log.jsonl").unlink()
    (folder / "vocabulary.txt").rename(folder / "stored.txt")
    with open(folder / "corpus.txt", "a") as corpus:
        corpus.write("newer " * 9)
    today.run(folder, f"{name} -read-vocab stored.txt")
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
def test_a_stored_model_has_all_its_arrays_and_settings(release, name, then):
    now = json.loads(today.run(release, f"info {name} -json 1").stdout)
    assert then.pop("settings").items() <= now["settings"].items()
    assert then.items() <= now.items()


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
def test_a_stored_checkpoint_resumes_to_the_same_vectors(release, folder, name, then):
    today.write_long_corpus(folder, recorded(release, "files")["long repeats"])
    messages = today.run(folder, f"{then} -checkpoint {name} -output resumed.vec").stderr
    assert re.search(r"Resuming .* at [1-9]\d?%", messages)
    now, finished = w2v.load(folder / "resumed.vec"), w2v.load(release / f"{name}.finished.vec")
    assert now.words == finished.words
    # Another CPU or order of additions rounds differently, over millions of tiny steps. The checkpoint is 0.9 away.
    assert np.linalg.norm(now.matrix - finished.matrix) < 0.03 * np.linalg.norm(finished.matrix)
