"""The manual's recipes, run as they are printed."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

import w2v
from tests.corpora import as_text, planted_groups

PAGE = (Path(__file__).parents[1] / "docs/batch-jobs.md").read_text("utf-8")
SENTENCES, GROUP_OF = planted_groups()


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    """Write the code under a heading to the file `recipe`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("corpus.txt").write_text(as_text(SENTENCES))
    return lambda title: Path("recipe").write_text(re.search(rf"### {title}.*?```\w+\n(.*?)```", PAGE, re.S)[1])


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True)


def test_the_makefile_trains_once_for_all_its_targets(recipe):
    recipe("A Makefile")
    if "grouped-target" not in output_of("make", "-f", "/dev/null", "--eval=x:;@echo $(.FEATURES)").stdout:
        pytest.skip("needs GNU Make 4.3")
    make = ["make", "-f", "recipe", "-j3", "vectors.vec", "model.w2v", "words.txt"]
    assert output_of(*make).stderr.count("Wrote") == 1
    assert w2v.load("vectors.vec").words == w2v.load("model.w2v").words == Path("words.txt").read_text().split()[::2]
    assert "Wrote" not in output_of(*make).stderr


def test_the_pipeline_goes_from_prose_to_vectors_of_phrases(recipe):
    recipe("A pipeline")
    Path("raw").mkdir()
    Path("raw/a.txt").write_text(as_text(SENTENCES).upper() + "“New York!”\n" * 20, "utf-8")
    output_of("bash", "recipe")
    assert set(w2v.load("vectors.bin").words) == {"</s>", "new_york", *GROUP_OF}


def test_items_are_near_those_that_share_their_baskets(recipe):
    recipe("Items from baskets")
    ids = {word: f"{number:03}" for number, word in enumerate(GROUP_OF)}
    Path("baskets.txt").write_text(as_text([ids[word] for word in sentence] for sentence in SENTENCES))
    found = [line.split("\t")[1] for line in output_of("bash", "recipe").stdout.splitlines()]
    assert len(found) == 5
    assert all(re.fullmatch(r"00\d", item) for item in found)


def test_the_cluster_job_resumes_after_being_pre_empted(recipe):
    recipe("A cluster job")
    Path("corpus.txt").write_text(as_text(SENTENCES) * 10)
    job = subprocess.Popen(["bash", "recipe"], stderr=subprocess.DEVNULL)
    while not Path("run.jsonl").exists() and job.poll() is None:
        time.sleep(0.002)
    job.terminate()
    assert job.wait(60) == 143
    assert "Resuming" in output_of("bash", "recipe").stderr
    assert [json.loads(line)["epoch"] for line in Path("run.jsonl").read_text().splitlines()] == list(range(1, 51))
    assert len(w2v.load("vectors.vec")) == 51
