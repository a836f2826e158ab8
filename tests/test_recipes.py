"""The manual's recipes, run as they are printed."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import w2v
from tests.corpora import as_text, planted_groups
from w2v.api.embeddings import embeddings_of, model_of

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "batch-jobs.md").read_text("utf-8")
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


def blocks_of(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)


def test_the_warmed_cache_serves_a_later_run_without_being_written(recipe):
    recipe("An image")
    output_of("bash", "-e", "recipe")
    entries = {path: path.read_bytes() for path in Path("w2v-cache").glob("*/*")}
    assert all(path.stat().st_mode & 0o777 in (0o444, 0o555) for path in Path("w2v-cache").rglob("*"))
    Path("large.txt").write_text(as_text([f"w{n}", f"w{n + 1}"] * 3 for n in range(11_000)))
    assert "Compiling" not in output_of("env", "W2V_CACHE_DIR=w2v-cache", "w2v", "train", "large.txt").stderr
    assert entries == {path: path.read_bytes() for path in Path("w2v-cache").glob("*/*")}
    output_of("chmod", "-R", "u+w", "w2v-cache")


def test_an_event_log_becomes_a_score_on_later_days_and_a_table_of_recommendations(recipe):
    baskets = [[f"{list(GROUP_OF).index(word):03}" for word in dict.fromkeys(line)] for line in SENTENCES]
    rows = [
        f"{at},{item},2017-{12 if at < 200 else 11}-01 11:{place:02}:00\n"
        for at, basket in enumerate(baskets)
        for place, item in enumerate(basket)
    ]
    Path("events.csv").write_text("basket_id,product_id,transaction_timestamp\n" + "".join(rows))
    printed = output_of("bash", "-eo", "pipefail", "-c", blocks_of("recommending.md", "sh")[0]).stdout
    table = [line.split("\t") for line in Path("top20.tsv").read_text().splitlines()]
    assert len(table) == 50 * 20
    assert all(item[:2] == other[:2] for item, other, _ in table[::20])
    hit_rate, _, popular, neighbours = map(float, re.findall(r"\d\.\d{4}", printed))
    assert hit_rate > 1.5 * popular
    assert hit_rate >= neighbours
    assert "total: 200 200" in printed


@pytest.mark.parametrize("page", ["classifier.md", "topics.md", "language-models.md"])
def test_a_model_s_page_runs_as_printed(recipe, page):
    lines = [[f"__label__{GROUP_OF[line[0]]}", *line] for line in SENTENCES]
    Path("train.txt").write_text(as_text(lines[200:]))
    Path("valid.txt").write_text(as_text(lines[100:200]))
    Path("test.txt").write_text(as_text(lines[:100]))
    commands = blocks_of(page, "sh")[0].replace("-wordNgrams 2", "-wordNgrams 2 -bucket 20000")
    output_of("bash", "-eo", "pipefail", "-c", commands)
    assert all(Path(name).stat().st_size for name in re.findall(r"# writes (\S+)", commands))
    for code in blocks_of(page, "python"):
        exec(code.replace("wordNgrams=2", "wordNgrams=2, bucket=20000"), {})


def test_each_call_of_gensim_has_the_counterpart_that_the_manual_gives(recipe):
    rename = dict(zip(list(GROUP_OF)[::7], ("king", "man", "woman"), strict=False))
    e = w2v.train([[rename.get(word, word) for word in line] for line in SENTENCES], size=16, sample=0)
    e = embeddings_of(replace(model_of(e), words=e.words[1:], counts=e.counts[1:], arrays={"vectors": e.matrix[1:]}))
    questions = [
        [a, b, c, e.analogy(a, b, c)[number % 2][0]]
        for number, (a, b, c) in enumerate(zip(*[iter(e.words)] * 3, strict=False))
    ]
    Path("questions.txt").write_text(": all\n" + as_text(questions))
    Path("pairs.tsv").write_text("".join(f"{a}\t{b}\t{score}\n" for score, (a, b, *_) in enumerate(questions)))
    names = {"e": e, "kv": e.to_gensim()}
    pairs = re.findall(r"(?m)^\| `(.*\bkv\b.*)` \| `(.*)` \|$", (DOCS / "coming-from-gensim.md").read_text("utf-8"))
    assert len(pairs) > 10
    for pair in pairs:
        theirs, ours = (np.array(eval(call, names), object).ravel().tolist() for call in pair)
        assert ours == pytest.approx(theirs, abs=1e-5), pair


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
