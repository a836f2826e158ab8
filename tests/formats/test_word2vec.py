import io
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v import Error
from w2v.formats import word2vec
from w2v.formats.word2vec import write_classes, write_vectors
from w2v.model import Model

WORDS = ["</s>", "007", "中文"]
MATRIX = np.array([[0.5, -1], [-0.0, 1234.5], [1e-7, -1e-7]], np.float32)


def written(words, matrix, format):
    stream = io.BytesIO()
    write_vectors(stream, Model.of_vectors(words, matrix), format)
    return stream.getvalue()


def printf(matrix):
    return "".join("\t".join(f"{value:.6f}" for value in row) + "\n" for row in matrix.tolist()).encode()


@pytest.mark.parametrize("compiled_from", [0, 100])
def test_text_has_a_header_and_a_space_after_every_value(monkeypatch, compiled_from):
    monkeypatch.setattr(word2vec, "COMPILED_FROM", compiled_from)
    expected = "3 2\n</s> 0.500000 -1.000000 \n007 -0.000000 1234.500000 \n中文 0.000000 -0.000000 \n"
    assert written(WORDS, MATRIX, "text") == expected.encode()


def test_glove_has_neither():
    assert written(WORDS[:1], MATRIX[:1], "glove") == b"</s> 0.500000 -1.000000\n"


def test_binary_rows_end_in_a_newline():
    assert written(WORDS[:1], MATRIX[:1], "binary") == b"1 2\n</s> " + struct.pack("<2f", 0.5, -1) + b"\n"


def test_classes_have_no_header():
    stream = io.BytesIO()
    write_classes(stream, WORDS, np.array([0, 12, 1]))
    assert stream.getvalue() == "</s> 0\n007 12\n中文 1\n".encode()


@pytest.mark.parametrize("format", ["text", "binary"])
def test_padding_beside_the_rows_is_not_written(format):
    padded = np.hstack([MATRIX, np.full((3, 6), np.nan, np.float32)])
    assert written(WORDS, padded[:, :2], format) == written(WORDS, MATRIX, format)


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1, max_size=4))
def test_any_float32_is_printed_as_printf_does(monkeypatch, values):
    monkeypatch.setattr(word2vec, "COMPILED_FROM", 0)
    matrix = np.array([values], np.float32)
    assert b"".join(word2vec.printed_lines(None, matrix, "\t")) == printf(matrix)


def test_several_threads_print_the_rows_in_order():
    matrix = np.random.default_rng(1).normal(size=(word2vec.COMPILED_FROM // 100 + 1, 100)).astype(np.float32)
    assert b"".join(word2vec.printed_lines(None, matrix, "\t", workers=3)) == printf(matrix)


def test_the_kernel_rounds_ties_to_even_and_carries_at_every_scale(monkeypatch):
    monkeypatch.setattr(word2vec, "COMPILED_FROM", 0)
    scattered = np.random.default_rng(1).normal(size=3000) * np.geomspace(1e-9, 1e11, 3000)
    below_powers = np.nextafter(np.float32(10.0 ** np.arange(-7, 13)), np.float32(0))
    matrix = np.concatenate([scattered, np.arange(-500, 500) / 128, below_powers]).astype(np.float32).reshape(-1, 10)
    assert b"".join(word2vec.printed_lines(None, matrix, "\t")) == printf(matrix)


@pytest.mark.parametrize("format", ["text", "binary", "glove"])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_value_that_is_not_finite_is_refused_by_its_word(format, value):
    with pytest.raises(Error, match="'b' holds NaN or infinity"):
        written(["a", "b"], np.array([[1], [value]], np.float32), format)


@pytest.mark.parametrize(
    ("word", "format", "spelling"),
    [
        (". . .", "binary", "._._."),
        ("a\nb", "text", "a_b"),
        (" a", "text", "_a"),
        ("a\t", "glove", "a_"),
        ("web 2.0", "text", "web_2.0"),
        ("apollo 11", "glove", "apollo_11"),
    ],
)
def test_a_word_that_would_not_be_read_back_is_respelled_with_a_warning(caplog, word, format, spelling):
    assert written([word, "a"], MATRIX[:2], format) == written([spelling, "a"], MATRIX[:2], format)
    assert caplog.text.count(f"{word!r} is written as {spelling!r}") == 1


@pytest.mark.parametrize("format", ["text", "binary", "glove"])
@pytest.mark.parametrize("word", ["", " ", "\n", "a\nb"])
def test_a_word_that_is_blank_or_would_become_another_is_skipped_with_a_warning(caplog, word, format):
    assert written(["c", word, "a_b"], MATRIX, format) == written(["c", "a_b"], MATRIX[[0, 2]], format)
    assert f"{word!r} is skipped" in caplog.text
