"""Edges as people save them, through the command and from Python."""

import gzip
import json
import re
from collections.abc import Set
from types import SimpleNamespace

import numpy as np
import pytest

import w2v
from w2v import walks
from w2v.commands.main import _run

EDGES = [("007", "New_York", 2.5), ("New_York", "北京", 1), ("北京", "007", 1), ("北京", "#7", 1)]
TABLE = "-source from -target to -weight w"
CHAIN = "".join(f"n{node},n{node + 1}\n" for node in range(100))


@pytest.fixture
def run(tmp_path, capfd):
    def run(content, flags="", status=0):
        (tmp_path / "edges").write_bytes(content if isinstance(content, bytes) else content.encode())
        ended, printed = _run(["walks", str(tmp_path / "edges"), *flags.split()]), capfd.readouterr()
        assert ended == status, printed.err
        return printed

    return run


def joined(separator, end="\n", spell=str):
    return "".join(separator.join(map(spell, edge)) + end for edge in EDGES)


def spaced(cell):
    return str(cell).replace("_", " ")


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (joined(" "), ""),
        (joined("   ", " \r\n\r\n"), ""),
        ("\ufeff# From\tTo, Weight\n" + joined("\t", " # a note\n", spaced), ""),
        (joined(", ", ",\n,,\n", spaced), ""),
        (joined(";", spell=spaced), ""),
        (joined(",", spell=lambda cell: f'"{spaced(cell)}"'), ""),
        ("007 New_York 2.5\nNew_York,北京\n北京\t007\n北京 #7 #note", ""),
        ("".join(f"{a} {b} { ({'weight': w, 'k': 1} if w > 1 else {}) }\n" for a, b, w in EDGES), ""),
        (gzip.compress(joined(" ").encode(), mtime=0), ""),
        (joined("\t").encode("utf-16"), "-encoding utf-16"),
        (joined("::"), "-delimiter ::"),
        ("from,to,w\n" + joined(",", spell=spaced), TABLE),
        ("from,to,w\nx,y,-1\n" + joined(","), f"{TABLE} -where w>0"),
        (joined("\t", "\tmore\n"), "-header 0 -source 1 -target 2 -weight 3"),
        ("".join(json.dumps({"w": w, "to": b, "from": a}) + "\n" for a, b, w in EDGES), TABLE),
    ],
    ids=lambda _: "",
)
def test_every_spelling_of_the_edges_gives_the_same_walks(run, content, flags):
    assert [line.split(" ") for line in run(content, flags).out.splitlines()] == list(walks(EDGES))


@pytest.mark.parametrize(
    ("content", "name"),
    [("a b\nParis,_Texas b\n", "Paris,_Texas"), ("a\tb\nParis, Texas\tb\n", "Paris,_Texas"), ("a,b\nx\xa0y,5", "x_y")],
)
def test_the_first_row_s_separator_holds_for_the_file(run, content, name):
    assert name in run(content).out.split()


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("# note\na b\n\nc\n", "", "line 4: 'c' has one node"),
        ("1 2\n" * 200_000 + "3\n", "", "line 200,001: '3' has one node"),
        ("New York\tBoston\nBoston\tTroy\nLos Angeles\n", "", "line 3: 'Los_Angeles' has one node"),
        ("Ann,Bob\nMary Ann\n", "-delimiter ,", "line 2: 'Mary_Ann' has one node"),
        ("person,friend\n" + CHAIN, "", "'person friend', shares no node .* looks like a header"),
        ("a b 1\nb c -2\n", "", "line 2: 'b c -2' has a negative weight"),
        ("a b nan\n", "", "weight that is not from 0"),
        ("a b 1\nb c inf\n", "", "weight that is not from 0"),
        ("a;b;1\nb;c;0,5\n", "", "line 2: 'b c 0,5' has a weight that is no number"),
        ("a b 1 2024\n", "", "more than two nodes and a weight"),
        ("a,b\nc,,3\n", "", "line 2: a node is missing"),
        ("a,b,2\nb,c,\n", "", "line 2: a weight is missing"),
        ("a\tb\t\nb\tc\t2\n", "", "line 1: a weight is missing"),
        ("a,b,n/a\nb,c,2\n", "", "line 1: .* no number"),
        ("a,b,\nb,c,2\nc,d,2\nd,a,2\n", "", "line 1: a weight is missing"),
        ("from,to\na,b\nfrom,to\nb,c\n", "", "line 1: .* looks like a header"),
        ("a,b,2\nb,c,#N/A\n", "", "line 2: .* no number"),
        ("1\t2\t#DIV/0!\n2\t3\t2\n", "", "line 1: .* no number"),
        ("a b\nb </s>\n", "", "line 2: 'b </s>' has the name </s>"),
        (f"a b\n{'x' * 1001} b 1\n", "", "line 2: .* over 1,000 bytes"),
        ("a b 0,5\n", "", "may have a weight, or a name"),
        ("a b\t0.5\n", "", "may have a weight, or a name"),
        ("Source,Target\na,b\n", "", "looks like a header"),
        ("caller,callee\n1,2\n2,3\n3,4\n", "", "looks like a header"),
        ("user,item\n1,tea\n2,jam\n3,tea\n", "", "looks like a header"),
        ("caller,callee,minutes\na,b,2\n", "", "looks like a header"),
        ('{"from": "a", "to": "b"}\n', "", "for JSON name the columns"),
        ("# nothing\n", "", "no edge"),
        ("a b 0\n", "", "no edge"),
        ("from,to,w\na,b,1\nc,,1\n", TABLE, "row 3: a node is missing"),
        ("from,to,w\na,b,-1\n", TABLE, "row 2: .* negative weight"),
        ('{"from": "a", "to": ["b", "c"], "w": 1}\n', TABLE, "has lists"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_rows_are_refused_with_their_place(run, content, flags, message):
    printed = run(content, flags, status=1)
    assert re.search(message, printed.err)
    assert not printed.out


def test_a_separator_that_only_the_first_row_has_is_part_of_a_name(run):
    assert set(run("a\tz,b\nb,c\n").out.split()) == {"a_z", "b", "c"}


@pytest.mark.parametrize("content", ["a,b,\nb,c,\n", "a\tb\t\nb\tc\t\n", "a b\t\nb c\t\n"])
def test_a_separator_at_the_end_of_every_row_is_no_missing_weight(run, content):
    assert run(content).out == run("a b\nb c\n").out


def test_a_first_row_like_a_header_may_be_declared_an_edge(run):
    assert set(run("from to\n", "-header 0").out.split()) == {"from", "to"}


def test_a_first_edge_that_touches_no_other_is_no_header_if_declared_numeric_or_one_of_many(run):
    assert "person" in run("person,friend\n" + CHAIN, "-header 0").out
    assert "777" in run("777,778\n" + CHAIN).out
    assert "person" in run("person,friend\nann,bob\n" + CHAIN).out
    assert any("person" in walk for walk in walks(row.split(",") for row in ["person,friend", *CHAIN.split()]))


@pytest.mark.parametrize("flags", ["-source a", "-weight w", "-source a -target a", "-p 0", "-where w>0", "-header 1"])
def test_flags_that_do_not_fit_are_refused(run, flags):
    run("a b\n", flags, status=2)


def test_python_takes_arrays_data_frames_and_graphs():
    class Frame(dict):
        columns = property(list)

    class DiGraph:
        def is_directed(self):
            return True

        def edges(self, data, default):
            return [(1, 2, default), (2, 3, 0.5)]

    expected = list(walks([("1", "2"), ("2", "3", 0.5)], directed=True))
    assert list(walks(np.array([[1, 2, 1], [2, 3, 0.5]]), directed=True)) == expected
    frame = Frame(w=[1, 0.5], a=[1, 2], b=[2, 3])
    assert list(walks(frame, source="a", target="b", weight="w", directed=True)) == expected
    assert list(walks(DiGraph())) == expected
    assert list(walks([(1, 2, {}), (2, 3, {"weight": 0.5})], directed=True)) == expected


@pytest.mark.parametrize("keys", [[(1, 2), (2, 3)], [(1, 2, 0), (1, 2, 1), (2, 3, 0)]])
def test_python_takes_a_view_of_edges_that_is_a_mapping_too_and_no_multigraph_s_key_is_a_weight(keys):
    class EdgeView(dict):
        def __call__(self):
            return [key[:2] for key in self]

    Set.register(EdgeView)
    assert list(walks(EdgeView.fromkeys(keys))) == list(walks([key[:2] for key in keys]))


def test_python_refuses_to_give_an_undirected_graph_directions():
    with pytest.raises(w2v.Error, match="no direction"):
        walks(SimpleNamespace(is_directed=lambda: False, edges=lambda **_: [(1, 2, 1)]), directed=True)


@pytest.mark.parametrize(
    "edges", [["ab"], {"a": ["b"]}, [("a", None)], [("a",)], [((0, 1), 2)], [("a", "b", -1)], [], 7]
)
def test_python_refuses_what_is_no_list_of_edges(edges):
    with pytest.raises(w2v.Error):
        walks(edges)


def test_the_nodes_of_a_community_get_near_vectors():
    random = np.random.default_rng(1)
    edges = [(a, b) for a in range(60) for b in range(a) if a // 20 == b // 20 and random.random() < 0.5]
    edges += [(0, 20), (21, 40), (41, 1)]
    nodes = w2v.train(walks(edges), cbow=0, size=16, iter=3, sample=0, threads=1)
    assert all(int(nodes.nearest(node, 1)[0][0]) // 20 == node // 20 for node in range(60))


@pytest.mark.parametrize("name", ["Gene::{}", "Smith, J{}", "a|{}", "a;{}"])
def test_walks_are_no_table_whatever_the_names_hold(run, tmp_path, name):
    edges = "".join(f"{name.format(node)}\t{name.format(node + 1)}\n" for node in range(5))
    (tmp_path / "walks").write_text(run(edges).out)
    assert len(w2v.train(tmp_path / "walks", size=2, iter=1)) == 7
