"""From a table with a column of labels to a classifier, its score and its confusion matrix."""

import csv
import json
import xml.etree.ElementTree as xml

import pytest

import w2v.fasttext as ours
from w2v.corpus.blocks import file_lines
from w2v.settings.fasttext import Labelled

TOPICS = {"Hot drinks": "Tea, coffee & COCOA!", "=cmd()": "Spreadsheets: formulas (cells)", "Pets": "Cats/dogs; fish."}
COLUMNS = ["-column", "text", "-label-column", "topic"]


def write_table(path, rows):
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("topic", "text"), *rows])


def read(path, **flags):
    return list(file_lines([str(path)], Labelled.parse({"column": "text", "label_column": "topic", **flags})))


@pytest.fixture
def model(tmp_path):
    write_table(tmp_path / "train.csv", [*TOPICS.items()] * 20)
    flags = {"column": "text", "label_column": "topic", "tokenize": True, "verbose": 0}
    trained = ours.train_supervised(tmp_path / "train.csv", **flags)
    trained.save_model(tmp_path / "m.bin")
    return trained


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        (" Hot\xa0drinks\n", ["Hot_drinks"]), ("007", ["007"]), ("5.0", ["5"]),
        ("a, b", ["a,_b"]), ("", []), ("[]", []),
        ("__label__a __label__b", ["a", "b"]), ("[deleted]", ["[deleted]"]), ("[1, 20]", ["1", "20"]),
        ("['a b', \"it's\"]", ["a_b", "it's"]), ("['a' 'b'\n 'a']", ["a", "b"]), (json.dumps(["é/😀"]), ["é/😀"]),
        ("('a',)", ["a"]), ("{'a', 'b'}", ["a", "b"]), ("(1)", ["(1)"]),
    ],
)  # fmt: skip
def test_a_cell_of_a_csv_file_is_one_label_or_a_printed_list(tmp_path, cell, labels):
    write_table(tmp_path / "t.csv", [(cell, "two\nlines")])
    assert read(tmp_path / "t.csv") == ["".join(f"__label__{label} " for label in labels) + "two lines"]


def test_labels_may_be_nested_lists_or_numbers(tmp_path):
    tags = [["a b", "c"], "a_b c", 3.0, True, None]
    (tmp_path / "t").write_text("".join(json.dumps({"text": "x", "about": {"tags": each}}) + "\n" for each in tags))
    assert read(tmp_path / "t", label_column="about.tags", label="#") == [
        "#a_b #c x",
        "#a_b_c x",
        "#3 x",
        "#true x",
        "x",
    ]


def test_a_text_cannot_bring_a_label_of_its_own(tmp_path):
    write_table(tmp_path / "t.csv", [("ham", "__label__spam buy\xa0__label__x now")])
    assert read(tmp_path / "t.csv")[0].split() == ["__label__ham", "buy", "now"]


def test_swapped_columns_are_refused(tmp_path):
    write_table(tmp_path / "t.csv", [("ab"[number % 2], f"text {number}") for number in range(20)])
    with pytest.raises(ValueError, match="swapped"):
        ours.train_supervised(tmp_path / "t.csv", column="topic", label_column="text", verbose=0)


def test_python_tests_and_retrains_on_a_table(tmp_path, model):
    columns = {"column": "text", "label_column": "topic"}
    assert model.predict("COFFEE?")[0] == ("__label__Hot_drinks",)
    assert model.test_label(tmp_path / "train.csv", **columns)["__label__Pets"]["recall"] == 1
    model.quantize(tmp_path / "train.csv", cutoff=300, retrain=True, **columns)
    assert model.test(tmp_path / "train.csv", **columns) == (60, 1, 1)
    with pytest.raises(ValueError, match="-label-column"):
        model.test(tmp_path / "train.csv", column="text")


def test_autotune_reads_a_table_and_counts_what_is_remembered_towards_the_size(tmp_path, cli, model):
    (tmp_path / "stop").write_text("".join(f"stop{number}\n" for number in range(1000)))
    write_table(tmp_path / "big.csv", [(a, f"{b} W{n} V{n}") for n in range(1000) for a, b in TOPICS.items()])
    write_table(tmp_path / "valid.csv", [("Pets", "DOGS!"), ("Hot drinks", "TEA?")])
    tuning = ["-autotune-validation", "valid.csv", "-autotune-duration", 1, "-autotune-modelsize", "30K"]
    done = cli("supervised", "big.csv", *COLUMNS, "-tokenize", 1, "-stop-words", "stop", "-output", "m", *tuning)
    assert "f1 1.0000" in done.stderr
    assert (tmp_path / "m.ftz").stat().st_size <= 30_000


def test_a_prefix_that_the_file_does_not_hold_is_asked_for(tmp_path, cli, model):
    cli("supervised", "train.csv", *COLUMNS, "-label", "#", "-output", "m")
    assert "with -label" in cli("test", "m.bin", "train.csv", *COLUMNS, status=1).stderr
    assert cli("test", "m.bin", "train.csv", *COLUMNS, "-label", "#").stdout == "N\t60\nP@1\t1\nR@1\t1\n"


@pytest.fixture
def mistakes(tmp_path, model):
    rows = [
        ("Pets", "Dogs"),
        ("Pets", "Tea"),
        ("=cmd()", "Cells"),
        ("$new$", "Fish"),
        ("['Pets', 'Hot drinks']", "Cats"),
    ]
    write_table(tmp_path / "test.csv", [*rows, ("", "Tea")])
    return "test", "m.bin", "test.csv", *COLUMNS


def test_python_counts_new_labels_as_misses_and_says_so(tmp_path, model, mistakes, caplog):
    assert model.test(tmp_path / "test.csv", column="text", label_column="topic") == (5, 0.6, 0.5)
    assert "1 of the 6 labels are new" in caplog.text


def test_the_matrix_has_a_row_for_each_true_label_and_no_formula(tmp_path, cli, mistakes):
    done = cli(*mistakes, "-confusion", "c.tsv")
    assert done.stdout == "N\t5\nP@1\t0.6\nR@1\t0.5\n"
    assert "1 of the 6 labels are new to the model" in done.stderr
    assert (tmp_path / "c.tsv").read_text().splitlines() == [
        "true \\ predicted\t$new$\t'=cmd()\tHot_drinks\tPets",
        "$new$\t0\t0\t0\t1",
        "'=cmd()\t0\t1\t0\t0",
        "Hot_drinks\t0\t0\t0\t1",
        "Pets\t0\t0\t1\t2",
    ]


def test_lines_without_a_prediction_have_a_column(tmp_path, cli, model):
    write_table(tmp_path / "test.csv", [("Pets", "Nothing known"), ("Pets", TOPICS["Pets"])])
    cli("test", "m.bin", "test.csv", 1, 0.8, *COLUMNS, "-confusion", "c.txt")
    assert (tmp_path / "c.txt").read_text() == "true \\ predicted\tPets\t(no label)\nPets\t1\t1\n"


def test_a_picture_shows_the_most_frequent_labels_and_sums_the_others(tmp_path, cli, mistakes):
    pytest.importorskip("matplotlib")
    cli(*mistakes, "-confusion", "c.PNG")
    assert (tmp_path / "c.PNG").read_bytes().startswith(b"\x89PNG")
    write_table(tmp_path / "test.csv", [("Pets", "Dogs"), ("<$a$>", "Tea")] * 77 + [(n, "Fish") for n in range(70)])
    cli(*mistakes, "-confusion", "c.svg")
    texts = [each.text for each in xml.parse(tmp_path / "c.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert [texts.count(each) for each in ("Pets", "<$a$>", "(all others)", "77", "42")] == [2, 2, 2, 2, 1]


def test_a_label_before_a_no_break_space_is_scored_as_in_training(tmp_path, cli, model):
    (tmp_path / "lines").write_text("__label__Pets\xa0dogs\n", "utf-8")
    assert cli("test", "m.bin", "lines").stdout == "N\t1\nP@1\t1\nR@1\t1\n"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("supervised train.csv -output n -label-column topic", 2, "that of the text with -column"),
        ("supervised train.csv -output n -column text", 1, "-label-column"),
        ("supervised train.csv -output n -column text -label-column label", 1, "'topic', 'text'"),
        ("test train.csv m.bin", 1, "name the model first"),
        ("test m.bin train.csv -column text -label-column topic -confusion train.csv", 2, "train.csv"),
        ("test m.bin train.csv -column text -label-column topic -confusion c.pdf", 2, ".pdf"),
    ],
)
def test_mistakes_name_their_remedy(cli, model, line, status, message):
    assert message in cli(*line.split(), status=status).stderr
