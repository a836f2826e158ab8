"""The commands that use vectors. Most run in this process, which saves starting Python for each."""

import gzip
import io
import json
import os
import pty
import subprocess
import sys
import threading
from itertools import chain

import numpy as np
import pytest

import w2v
from w2v import Error
from w2v.cli import queries
from w2v.cli.answering import Printer, input_batches
from w2v.commands.main import _run
from w2v.model import Model
from w2v.settings.corpus import Columns

VECTORS = """7 3
</s> 1 0 1
man 1 0 0
woman 0 1 0
king 3 0 4
queen 0 3 4
"007" 0 0 -2
são paulo 0 0 0
"""
W2V = [sys.executable, "-m", "w2v"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.vec").write_bytes(VECTORS.encode())


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    def run(line, stdin="", status=0):
        (tmp_path / "stdin").write_bytes(stdin.encode() if isinstance(stdin, str) else stdin)
        with open("stdin") as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            ended = _run(line.split(" "))
        printed = capfd.readouterr()
        assert ended == status, printed.err
        return printed

    return run


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_distance_prints_query_word_and_cosine_and_never_the_sentence_end(run):
    assert run("distance v.vec king -top 2").out == "king\tqueen\t0.640000\nking\tman\t0.600000\n"


def test_an_unknown_word_is_reported_and_the_other_queries_answered(run):
    printed = run("distance v.vec -top 1", "\ufeffkign\r\n\r\n man\u3000woman \rEXIT\n", status=3)
    assert printed.out == "man woman\tking\t0.424264\n"
    assert printed.err == "w2v: warning: unknown word 'kign'; did you mean king?\n"


def test_queries_that_an_exit_leaves_without_an_answer_are_an_error(run):
    printed = run("distance v.vec -top 1", "king\nEXIT\nman\n", status=1)
    assert printed.out == "king\tqueen\t0.640000\n"
    assert "the line EXIT ends the queries" in printed.err


@pytest.mark.parametrize("command", ["distance exit.vec -top 1", "vectors exit.vec"])
def test_a_piped_exit_that_is_a_known_word_is_answered(run, tmp_path, command):
    (tmp_path / "exit.vec").write_text("EXIT 1 0\ndoor 1 1\n")
    assert [line.split()[0] for line in run(command, "door\nEXIT\ndoor\n").out.splitlines()] == ["door", "EXIT", "door"]


def test_exit_ends_analogies_and_typed_queries_even_if_it_is_a_known_word(run, tmp_path, monkeypatch, capfd):
    (tmp_path / "exit.vec").write_text("EXIT 1 0\ndoor 1 1\n")
    assert run("analogy exit.vec", "EXIT\n") == ("", "")
    keyboard, its_end = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(its_end) as stdin:
        keys.write(b"door\nEXIT\n")
        monkeypatch.setattr(sys, "stdin", stdin)
        assert _run(["distance", "exit.vec"]) == 0
    assert capfd.readouterr().out == "door\tEXIT\t0.707107\n"


def test_queries_on_a_stdin_that_does_not_block_are_waited_for(monkeypatch, capfd):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    threading.Timer(0.2, lambda: (os.write(writing, b"king\n"), os.close(writing))).start()
    with open(reading) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert _run(["distance", "v.vec", "-top", "1"]) == 0
    assert capfd.readouterr().out == "king\tqueen\t0.640000\n"


def test_control_characters_break_no_field_and_json_gives_them_exactly(run, monkeypatch):
    words = ["a\x1b[2J", "b\tc\nd", "e\x7f\x9b\u2028"]
    stored = w2v.Embeddings(words, np.ones((3, 1)))
    monkeypatch.setattr(queries, "read_model", lambda *_: Model.of_vectors(words, stored.matrix))
    assert sorted(line.split("\t") for line in run("distance v.vec", words[0]).out.splitlines()) == [
        [r"a\x1b[2J", r"b\tc\nd", "1.000000"],
        [r"a\x1b[2J", r"e\x7f\x9b\u2028", "1.000000"],
    ]
    printed = run("distance v.vec -json 1", words[0]).out
    assert printed.rstrip("\n").isprintable()
    assert sorted(each["word"] for each in json.loads(printed)["results"]) == words[1:]


@pytest.mark.parametrize(
    "line",
    [
        "distance odd.vec b",
        "distance odd.vec a",
        "distance odd.vec c\x1b",
        "vectors odd.vec a\x1b",
        "ngrams a\x1b",
        "convert odd.vec -",
        "train odd.vec -save-vocab a\x1b -min-count 1",
        "vocab odd.vec -min-count 1",
        "info a\x1b",
    ],
)
def test_no_escape_reaches_a_terminal(tmp_path, monkeypatch, line):
    (tmp_path / "odd.vec").write_text("a\x1b 1 0\nb 1 1\n")
    terminal, its_end = pty.openpty()
    with open(terminal) as screen, open(its_end, "w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        patch.setattr(sys, "stderr", stream)
        _run(line.split(" "))
        print("\nEND", flush=True)
        shown = "".join(iter(screen.readline, "END\n"))
    assert "\x1b" not in shown
    assert r"\x1b" in shown


def test_an_error_in_python_spells_out_control_characters():
    with pytest.raises(KeyError) as raised:
        w2v.load("v.vec")["\x1b[2J"]
    assert str(raised.value) == r"unknown word '\x1b[2J'"


def test_json_has_one_object_for_every_query(run):
    assert objects(run("distance v.vec -top 1 -json 1", 'nope\n"007"', status=3).out) == [
        {"query": "nope", "results": [], "unknown": ["nope"]},
        {"query": '"007"', "results": [{"word": "man", "cosine": 0}]},
    ]


def test_a_file_of_queries_is_answered_as_one_batch(run, monkeypatch):
    sizes, answer = [], queries.answer
    monkeypatch.setattr(queries, "answer", lambda *given: sizes.append(len(given[1])) or answer(*given))
    assert len(run("distance v.vec -top 1", "king\n" * 500).out.splitlines()) == max(sizes) == 500


def test_a_program_that_waits_gets_each_answer_and_numba_is_never_imported():
    w2v.load("v.vec").save("v.vec.gz")
    command = [sys.executable, "-X", "importtime", "-m", "w2v", "distance", "v.vec.gz", "-top", "1"]
    with open("imports", "w") as log, subprocess.Popen(command, stdin=-1, stdout=-1, stderr=log, bufsize=0) as process:
        for word, nearest in [(b"king", b"queen"), (b"man", b"king")]:
            process.stdin.write(word + b"\n")
            assert process.stdout.readline().split(b"\t")[:2] == [word, nearest]
    with open("imports") as log:
        assert (process.returncode, "numba" in log.read()) == (0, False)


def test_a_terminal_gets_the_prompt_and_table_of_the_c_tool():
    terminal, its_end = pty.openpty()
    subprocess.run([*W2V, "distance", "v.vec", "-top", "1"], input=b"king\nEXIT\n", stdout=its_end, check=True)
    os.write(its_end, b"END\n")
    with open(terminal) as shown:
        assert list(iter(shown.readline, "END\n")) == [
            "Enter word or sentence (EXIT to break): \n",
            "Word: king  Position in vocabulary: 3\n",
            "\n",
            " " * 46 + "Word       Cosine distance\n",
            "-" * 72 + "\n",
            " " * 45 + "queen\t\t0.640000\n",
        ]
    os.close(its_end)


def test_analogy_answers_the_good_lines_and_fails_for_a_short_one(run):
    printed = run("analogy v.vec -top 1", "man woman\nman woman king\n", status=1)
    assert printed.out.startswith("man woman king\tqueen\t0.92")
    assert "needs three words" in printed.err


def test_accuracy_prints_the_report_of_the_c_tool(run):
    questions = "".join(f": s{number}\nMan Woman King Queen\n" for number in range(5))
    lines = run("accuracy v.vec", questions + ": s5\nman woman king man\nman woman king nope\n: s6\n").out.splitlines()
    assert lines[:3] == [
        "s0:",
        "ACCURACY TOP1: 100.00 %  (1 / 1)",
        "Total accuracy: 100.00 %   Semantic accuracy: 100.00 %   Syntactic accuracy: n/a % ",
    ]
    assert lines[-3:] == [
        "ACCURACY TOP1: n/a %  (0 / 0)",
        "Total accuracy: 83.33 %   Semantic accuracy: 100.00 %   Syntactic accuracy: 0.00 % ",
        "Questions seen / total: 6 7   85.71 % ",
    ]


def test_the_threshold_counts_the_sentence_end(run):
    questions = ': family\nman woman king queen\nman woman king "007"x\n'
    counts = {"accuracy": 1, "right": 1, "seen": 1, "total": 2}
    assert objects(run("accuracy v.vec 5 -json 1", questions).out) == [
        {**counts, "sections": [{"name": "family", **counts}]}
    ]
    assert "among the 4 vectors" in run("accuracy v.vec 4", questions, status=1).err


def test_similarity_prints_both_correlations(run):
    pairs = "man woman 0\nman king 6\nking queen 6.4\nman nope 1\n"
    assert (
        run("similarity v.vec -", pairs).out == "Spearman: 1.0000\nPearson: 1.0000\nPairs seen / total: 3 4   75.00 %\n"
    )
    (found,) = objects(run("similarity v.vec - -json 1", pairs).out)
    assert found == pytest.approx({"spearman": 1, "pearson": 1, "seen": 3, "total": 4, "name": "-"})


def test_vectors_prints_a_line_for_each_known_word(run):
    printed = run("vectors v.vec", "king nope\tsão paulo\n", status=3)
    assert printed.out == "king 3.000000 0.000000 4.000000\nsão paulo 0.000000 0.000000 0.000000\n"
    assert objects(run("vectors v.vec man nope -json 1", status=3).out) == [
        {"word": "man", "vector": [1, 0, 0]},
        {"word": "nope", "vector": None},
    ]


def test_every_line_gets_the_mean_of_its_unit_vectors_that_are_not_zero(run):
    printed = run("vectors v.vec -sentences 1", "man king nope </s>\tsão paulo\n\nEXIT\nwoman", status=3)
    assert np.loadtxt(printed.out.splitlines()).tolist() == [[0.8, 0, 0.4], [0, 0, 0], [0, 0, 0], [0, 1, 0]]
    assert "(2 in all)" in printed.err


def test_a_sentence_may_be_longer_than_one_read(run):
    assert run("vectors v.vec -sentences 1", "man man man woman " * 5000).out == "0.750000 0.250000 0.000000\n"


def test_info_prints_format_words_and_size(run, tmp_path):
    assert run("info v.vec -output facts").out == ""
    assert (tmp_path / "facts").read_text() == "format\ttext\nwords\t7\nsize\t3\n"
    assert objects(run("info - -json 1", VECTORS[4:]).out) == [
        {"format": "glove", "words": 7, "size": 3, "settings": {}}
    ]


@pytest.mark.parametrize(
    ("stdin", "kept"), [(VECTORS, ["</s>", "man", "woman"]), ("a 1 2\nb 3 4\nc 5 6\n", ["a", "b"])]
)
def test_max_vocab_does_not_count_the_sentence_end(run, stdin, kept):
    run("convert - out.bin -max-vocab 2", stdin)
    assert w2v.load("out.bin").words == kept


def test_convert_aligns_and_normalises(run):
    original = w2v.load("v.vec")
    w2v.Embeddings(original.words, original.matrix[:, [1, 2, 0]]).save("turned.vec")
    run("convert turned.vec out.npy -align v.vec -normalize 1")
    expected = [[1, 0, 0], [0, 1, 0], [0.6, 0, 0.8], [0, 0.6, 0.8], [0, 0, -1], [0, 0, 0]]
    np.testing.assert_allclose(np.load("out.npy"), expected, atol=1e-6)


def test_plot_draws_the_known_words_or_a_log(run, tmp_path):
    run("plot v.vec king nope -output map.png", status=3)
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    run("plot -log - -output loss.svg", '{"epoch": 1, "loss": 2.5}\n')
    assert ">training<" in (tmp_path / "loss.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("distance", "VECTORS is missing"),
        ("distance -", "cannot both come from stdin"),
        ("analogy missing.vec man woman", "needs three words"),
        ("accuracy missing.vec questions.txt", "-questions"),
        ("similarity missing.vec", "PAIRS is missing"),
        ("info missing.vec other.vec", "other.vec is an argument too many"),
        ("convert v.vec v.vec", "is an input"),
        ("vectors v.vec king -output v.vec", "is an input"),
        ("plot missing.vec king -output map.jpg", ".png or .svg"),
        ("plot missing.vec king -output png", ".png or .svg"),
        ("plot -log missing -output loss.png -top 3", "no effect"),
    ],
)
def test_mistakes_are_refused_before_any_reading(run, line, message):
    assert message in run(line, status=2).err


def test_queries_that_are_not_utf8_are_refused_with_their_line(run):
    assert "stdin, line 2" in run("distance v.vec", b"king\ncaf\xe9\n", status=1).err


@pytest.fixture(params=["file", "pipe"])
def lines_of(request, tmp_path, monkeypatch):
    """Return what `predict`, `perplexity` and `topics` get of some bytes."""

    def read(data, **flags):
        (tmp_path / "text").write_bytes(data)
        reading, writing = os.pipe()
        os.write(writing, data)
        os.close(writing)
        with open(reading) as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            path = "text" if request.param == "file" else "-"
            return b"".join(chain.from_iterable(input_batches(path, Columns.parse(flags), Printer(io.BytesIO()))))

    return read


def test_a_file_and_a_pipe_give_the_same_lines(lines_of):
    assert lines_of(b"\xef\xbb\xbfa\rb\r\n\nb a") == lines_of(gzip.compress(b"a\nb\n\nb a\n")) == b"a\nb\n\nb a\n"
    assert (
        lines_of("é\n".encode("utf-16"), encoding="utf-16") == lines_of(b"\xe9\n", encoding="latin-1") == "é\n".encode()
    )
    assert lines_of(b"a \xe9\n", encoding_errors="ignore") == b"a \n"
    with pytest.raises(Error, match=r"line 2: .*-encoding"):
        lines_of(b"a\nb \xe9\n")


def test_a_table_is_no_text_in_a_file_or_in_a_pipe(lines_of):
    table = b"id,text\n1,a b\n"
    with pytest.raises(Error, match="'id', 'text'"):
        lines_of(table)
    assert (lines_of(table, as_text=1), lines_of(table, column="text")) == (table, b"a b\n")


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
def test_a_batch_ends_where_the_sender_pauses_even_inside_a_line(monkeypatch, encoding):
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "wb", buffering=0) as sender:
        monkeypatch.setattr(sys, "stdin", stdin)
        batches = input_batches("-", Columns.parse({"encoding": encoding}), Printer(io.BytesIO()))
        for sent, expected in [("a\n", "a\n"), ("b\n中", "b\n"), ("文\n", "中文\n")]:
            sender.write(sent.encode(encoding))
            assert b"".join(next(batches)).decode() == expected
