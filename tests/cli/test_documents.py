"""Documents: embedding them under their ids, and searching them by a text."""

import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from gensim.models import KeyedVectors

import w2v
from w2v.commands.main import _run
from w2v.formats.model_file import to_bytes
from w2v.model import Model

WORDS = ["</s>", "rain", "snow", "wind", "goal", "team", "chip", "disk", "2", "café"]
MODEL = replace(
    Model.of_vectors(WORDS, np.random.default_rng(1).normal(size=(10, 5)).astype(np.float32) + 1),
    counts=np.arange(10, 0, -1) ** 3,
    settings={"model": "glove"},
)
TEXTS = ["rain snow rare", "goal team 2", "", "chip disk disk café"]
EMBED = "vectors m.w2v -sentences 1"
TABLE = f"{EMBED} -input t.csv -column text -id-column id"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.w2v").write_bytes(to_bytes(MODEL))
    (tmp_path / "d.txt").write_bytes("\n".join(TEXTS).encode())

    def run(line, stdin=b"", status=0):
        (tmp_path / "stdin").write_bytes(stdin)
        with open("stdin") as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            ended, printed = _run(line.split()), capfd.readouterr()
        assert ended == status, printed.err
        return printed

    return run


def test_documents_are_numbered_from_1_in_a_file_that_gensim_opens(run):
    run(f"{EMBED} -input d.txt -output docs.bin")
    gensims = KeyedVectors.load_word2vec_format("docs.bin", binary=True)
    assert gensims.index_to_key == w2v.load("docs.bin").words == ["1", "2", "3", "4"]
    np.testing.assert_array_equal(gensims.vectors, w2v.load("m.w2v").embed(map(str.split, TEXTS)))


def test_ids_come_from_a_column_and_stay_text(run, tmp_path):
    (tmp_path / "t.csv").write_bytes('text,id\n"rain\nsnow",007\ncafé,post 2\n,\n'.encode("latin-1"))
    run(f"{TABLE} -encoding latin-1 -output docs.vec")
    assert w2v.load("docs.vec").words == ["007", "post_2"]
    assert run("distance docs.vec -model m.w2v café -top 1").out == "café\tpost_2\t1.000000\n"
    assert run(f"{TABLE} -encoding latin-1").out.startswith("007 ")
    assert json.loads(run(f"{TABLE} -encoding latin-1 -json 1").out.splitlines()[1])["id"] == "post_2"


@pytest.mark.parametrize(
    ("rows", "message"),
    [("a,rain\nb,snow\na,wind", "row 4: the id 'a' is repeated"), ("a b,rain\na_b,snow", "'a_b' is repeated"),
     (",rain", "row 2: the id is missing"), ("</s>,rain", "cannot name a vector"), ("a,unknown", "no word of t.csv")],
)  # fmt: skip
def test_bad_documents_are_refused_and_nothing_is_written(run, tmp_path, rows, message):
    (tmp_path / "t.csv").write_text(f"id,text\n{rows}\n")
    assert message in run(f"{TABLE} -output docs.bin", status=1).err
    assert not list(tmp_path.glob("docs*"))


def test_a_document_without_a_known_word_is_named(run):
    assert "get zeros, such as '2'" in run(f"{EMBED} -output docs.bin", b"rain\nnothing known\n", status=3).err


@pytest.mark.parametrize("pooling", ["mean", "sif"])
@pytest.mark.parametrize("name", ["docs.bin", "docs.vec.gz", "docs.w2v"])
def test_a_query_is_embedded_as_its_documents_were(run, pooling, name):
    run(f"{EMBED} -input d.txt -pooling {pooling} -output {name}")
    lines = run(f"distance {name} -model m.w2v -top 1", "\n".join(TEXTS).encode(), status=3).out.splitlines()
    assert lines == [f"{text}\t{number}\t1.000000" for number, text in enumerate(TEXTS, 1) if text]


def test_a_query_without_a_known_word_has_no_results_and_among_takes_ids(run, tmp_path):
    run(f"{EMBED} -input d.txt -output docs.bin")
    assert run("distance docs.bin -model m.w2v rare", status=3).out == ""
    (tmp_path / "ids").write_text("4\n")
    assert run("distance docs.bin -model m.w2v rain -among ids").out.split()[:-1] == ["rain", "4"]


def test_a_text_without_the_model_is_told_of_the_flag(run):
    run(f"{EMBED} -input d.txt -output docs.bin")
    assert "add -model" in run("distance docs.bin rain", status=3).err
    assert run("distance docs.bin 1 -top 1").out.startswith("1\t")


def test_another_model_is_refused_and_another_format_only_if_it_embeds_otherwise(run):
    run("convert m.w2v m.bin")
    w2v.Embeddings(WORDS, MODEL.vectors[::-1]).save("other.bin")
    run(f"{EMBED} -input d.txt -output docs.bin")
    run("distance docs.bin -model m.bin rain")
    assert "other.bin differs from m.w2v" in run("distance docs.bin -model other.bin rain", status=1).err
    run(f"{EMBED} -input d.txt -pooling sif -output docs.bin")
    assert "m.bin differs from m.w2v" in run("distance docs.bin -model m.bin rain", status=1).err


def test_documents_without_their_own_record_are_refused(run, tmp_path):
    run(f"{EMBED} -input d.txt -pooling sif -output sif.bin")
    run(f"{EMBED} -input d.txt -output docs.bin")
    shutil.copy("sif.bin", "docs.bin")
    assert "record of other vectors" in run("distance docs.bin -model m.w2v rain", status=1).err
    (tmp_path / "sif.bin.json").unlink()
    assert "sif.bin.json is missing" in run("distance sif.bin -model m.w2v rain", status=1).err


@pytest.mark.parametrize(
    "line",
    [f"{EMBED} -id-column id", f"{EMBED} -input d.txt rain", "vectors m.w2v -input d.txt", f"{EMBED} d.txt",
     f"{EMBED} -input d.txt -output d.txt", "distance - -model m.w2v rain", "distance d.bin -model m.w2v -all 1"],
)  # fmt: skip
def test_flags_that_do_not_fit_are_refused(run, line):
    run(line, status=2)


def test_rows_that_are_picked_by_a_condition_need_ids_since_their_numbers_would_shift(run, tmp_path):
    (tmp_path / "t.csv").write_text("id,year,text\na,1,rain\nb,2,goal\n")
    assert "-id-column" in run(f"{EMBED} -input t.csv -column text -where year>1 -output docs.bin", status=2).err
    run(f"{TABLE} -where year>1 -output docs.bin")
    assert w2v.load("docs.bin").words == ["b"]
