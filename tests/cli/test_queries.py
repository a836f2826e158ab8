"""The loops that answer queries, with a ranking that is not by cosine."""

import json

import pytest

import w2v
from w2v.cli.queries import QueryStyle, list_words
from w2v.commands.main import _run
from w2v.settings.queries import NeighbourLists
from w2v.vectors.word_vectors import Query


def echo(queries, top, among):
    return ([("+".join(query.words), 0.5)] for query in queries)


STYLE = QueryStyle(Query.sum, "", "", score="probability", ranking=lambda *_: echo, skips_unknown=True)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.vec").write_text("</s> 1 1\nbread 1 0\nbutter 0 1\n")


@pytest.mark.parametrize(("words", "listed"), [("bread NEW butter", ["bread+butter"]), ("NEW", [])])
def test_a_style_may_answer_from_the_known_words_alone(capfd, words, listed):
    assert list_words(STYLE, NeighbourLists.parse({"json": 1}), ["v.vec", words]) == 3
    printed = json.loads(capfd.readouterr().out)
    assert ([each["word"] for each in printed["results"]], printed["unknown"]) == (listed, ["NEW"])


def test_all_words_are_answered_by_the_style_s_ranking(capfd):
    assert list_words(STYLE, NeighbourLists.parse({"all": 1}), ["v.vec"]) == 0
    assert capfd.readouterr().out == "bread\tbread\t0.5\nbutter\tbutter\t0.5\n"


@pytest.mark.parametrize("command", ["vectors v.vec -sentences 1", "vectors v.vec", "distance v.vec"])
def test_a_file_s_name_is_no_query_unless_it_is_a_known_word(tmp_path, capfd, command):
    for name in ("q.txt", "bread"):
        (tmp_path / name).write_text("butter\n")
    assert _run([*command.split(), "q.txt"]) == 2
    assert "q.txt is a file" in capfd.readouterr().err
    assert _run([*command.split(), "bread"]) == 0


def test_choosing_among_unknown_words_only_is_refused():
    with pytest.raises(w2v.Error, match="no item of among is a known word"):
        w2v.load("v.vec").nearest("bread", among=["jam"])


def test_an_output_named_json_gets_json(tmp_path):
    assert _run(["distance", "v.vec", "bread", "-output", "near.json"]) == 0
    assert json.loads((tmp_path / "near.json").read_text())["query"] == "bread"
