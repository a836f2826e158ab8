import gzip
import lzma
import os
import pickle
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import w2v
from w2v.formats import reading, text_vectors
from w2v.formats.loading import read_model
from w2v.settings.general import Decoding

WORDS = ["007", "café", "中文"]
MATRIX = np.array([[0.5, -1.25], [0.001, 20], [-3, 0.125]], np.float32)
TEXT = "3 2\n007 0.5 -1.25\ncafé 0.001 20.0\n中文 -3.0 0.125\n"


def binary(words=WORDS, matrix=MATRIX, end=b"\n", header=None):
    rows = (
        word.encode(errors="surrogateescape") + b" " + row.tobytes() + end
        for word, row in zip(words, matrix, strict=True)
    )
    return b"%d %d\n" % (header or matrix.shape) + b"".join(rows)


@pytest.fixture(params=["python", "compiled"])
def load(request, tmp_path, monkeypatch):
    """Load some content through each of the two text parsers."""
    monkeypatch.setattr(text_vectors, "COMPILED_FROM", 0 if request.param == "compiled" else 1 << 60)

    def load(content, **decoding):
        (tmp_path / "v").write_bytes(content.encode() if isinstance(content, str) else content)
        return w2v.load(tmp_path / "v", **decoding)

    return load


SAME_VECTORS = {
    "clean": TEXT,
    "trailing spaces": TEXT.replace("\n", " \n"),
    "leading and doubled spaces": " " + TEXT.replace(" ", "  ").replace("\n", "\n "),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + TEXT,
    "blank lines": "\n" + TEXT.replace("\n", "\n \n\n"),
    "tabs": TEXT.replace(" ", "\t"),
    "no header": TEXT[4:],
    "no header but a mark": "\ufeff" + TEXT[4:],
    "no last newline": TEXT[:-1],
    "exponents": "3 2\n007 5e-1 -1.25E+0\ncafé 1e-03 +2e1\n中文 -3. .125000000000000000000001\n",
    "pandas' header": "word\t0\t1\n" + TEXT[4:].replace(" ", "\t"),
    "pandas' header with no name": "\t0\t1\n" + TEXT[4:].replace(" ", "\t"),
    "named columns": "word V1 V2\n" + TEXT[4:],
    "gzip": gzip.compress(TEXT.encode()),
    "binary": binary(),
    "binary without newlines": binary(end=b""),
    "binary in xz": lzma.compress(binary()),
}


@pytest.mark.parametrize("name", SAME_VECTORS)
def test_files_as_they_occur_give_the_clean_result(load, name):
    loaded = load(SAME_VECTORS[name])
    assert loaded.words == WORDS
    assert np.array_equal(loaded.matrix, MATRIX)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32-be", "gb18030"])
def test_a_named_encoding_is_used(load, encoding):
    assert load(TEXT.encode(encoding), encoding=encoding).words == WORDS


@pytest.mark.parametrize("word", ["new york", ". . .", "a\xa0b", "\x85", "\u3000", "a\tb", "\f", "nan", "1e5"])
@pytest.mark.parametrize("start", [0, 4], ids=["header", "none"])
def test_everything_before_the_last_fields_is_the_word(load, word, start):
    assert load(TEXT.replace("café", word)[start:]).words[1] == word


def test_a_word_that_ends_in_a_whole_number_is_taken_with_a_warning(load, caplog):
    assert load(TEXT.replace("café", "apollo 11")).words[1] == "apollo 11"
    assert "line 3: taking 'apollo 11' for a word" in caplog.text


@pytest.mark.parametrize(
    "content", [TEXT.replace("café", "007"), binary(["007", "007", "中文"])], ids=["text", "binary"]
)
def test_a_duplicate_word_keeps_its_first_vector_with_a_warning(load, caplog, content):
    loaded = load(content)
    assert loaded.words == ["007", "中文"]
    assert np.array_equal(loaded.matrix, MATRIX[[0, 2]])
    assert "repeats '007'" in caplog.text


@pytest.mark.parametrize(
    ("content", "place"),
    [(TEXT.encode().replace(b"\xa9", b""), "line 3"), (binary(["007", "caf\udcc3", "x"]), "byte 17")],
    ids=["text", "binary"],
)
def test_a_word_cut_inside_a_character_is_refused_or_replaced(load, content, place):
    with pytest.raises(w2v.Error, match=f"{place}: .*-encoding-errors replace"):
        load(content)
    assert load(content, encoding_errors="replace").words[1] == "caf\ufffd"


def test_a_number_with_fewer_decimals_than_the_values_ends_a_word_even_in_the_first_row(load):
    loaded = load("web 2.0 0.125 0.375\nchannel 0 0.625 0.875\na 0.125 0.25\nb 0.5 0.25\n")
    assert (loaded.words, loaded.matrix.shape) == (["web 2.0", "channel 0", "a", "b"], (4, 2))


def test_a_lone_tab_ends_the_word(load, caplog):
    loaded = load("ENTITY/Python 3.11\t0.5 1.0\nENTITY/Channel 0\t1 2\nENTITY/Aleph Infinity\t0.5 1.0\n")
    assert loaded.words == ["ENTITY/Python 3.11", "ENTITY/Channel 0", "ENTITY/Aleph Infinity"]
    assert not caplog.text


def test_gloves_header_does_not_count_its_last_row(load):
    assert load(TEXT + "<unk> 1.0 2.0\n").words == [*WORDS, "<unk>"]
    with pytest.raises(w2v.Error, match="more rows follow"):
        load(TEXT + "<unk> 1.0 2.0\nmore 1.0 2.0\n")


def test_words_that_are_numbers_are_not_taken_for_values(load):
    assert load("250.1 0.125 0.375\n0.5 0.625 0.875\n7 0.125 0.375\n").words == ["250.1", "0.5", "7"]


FAULTS = {
    "is empty": " \n",
    "holds no vectors": "0 100\n",
    "line 4: the file is cut off after 3 of the 4": "4" + TEXT[1:],
    "line 4: more rows follow the 2": "2" + TEXT[1:],
    "line 2: the row of '007' has 2 values, not 3": "3 3" + TEXT[3:],
    "line 2: the row of '007' has 2 values, not 1": "3 1" + TEXT[3:],
    "line 3: the row of 'café' has 1 values": TEXT.replace(" 20.0", ""),
    "line 3: the row of 'café' has 3 values": TEXT.replace("20.0", "20.0 1.5"),
    "line 2: the row of 'b' has 3 values": "a 1 2\nb 1 2 3\n",
    "line 3: '20,0' is not a number.*point": TEXT.replace("20.0", "20,0"),
    "line 3: '2e' is not a number": TEXT.replace("20.0", "2e"),
    "line 3: '2_0' is not a number": TEXT.replace("20.0", "2_0"),
    "line 3: '-' is not a number": TEXT.replace("20.0", "-"),
    "line 3: the vector of 'café' holds NaN": TEXT.replace("20.0", "-nan"),
    "line 4: .*beyond float32": TEXT.replace("0.125", "1e39"),
    "line 2: the file is cut off inside a number": "1 2\na 0.123456 0.12",
    "is text, not vectors or a model": "the quick fox\n",
    "line 1: this is not a vector file.*'the 1000'": "the 1000\nof 500\n",
    "line 1: this is not a vector file.*tiger": "tiger\tcat\t7.35\n",
    "is text, not vectors": "word " * 1_000_000,
    "line 1: this is not a vector file; the line is far too long": "word " + "0.5 " * 2_000_000,
    "is text, .* w2v train": "Well, it was 1984\nand a cold day.\n\nThe clocks struck.\n",
    "is labelled text, not a model; name the model first": "__label__a hot tea\r\ncold tea __label__b\r\n",
    "is a table, not": "id,text\n1,hot tea\n2,cold tea\n",
    "is a table, .* name the model": '\ufeff"full name";"text"\n"a b";"hot tea"\n',
    "is JSON, not": '{"text": "hot tea", "id": 1}\n',
    "is a Parquet file": b"PAR1\x15\x04" + bytes(50),
    "is a binary file that holds no vectors": bytes(range(256)),
    "line 1: the row holds only numbers": "0.123456\t0.5\t0.25\n",
    "line 1: .*the rows have no words": "0.0\t0.0\t0.0\n0.5\t0.25\t-0.5\n",
    "the rows have no words": "0\t1\t2\n0.51\t0.25\t-0.51\n",
    "none of its rows has a word": "1 2\n 0.5 0.25\n",
    "line 3: the row of 'café' has 0 values": TEXT.replace(" 0.001 20.0", ""),
    "line 4: the row of 'end' has 0 values": TEXT[4:] + "end\n",
    "a Python pickle": pickle.dumps(WORDS),
    "-encoding utf-16": TEXT.encode("utf-16"),
    "cut off or damaged": gzip.compress(TEXT.encode())[:-10],
    "byte 43: the file is cut off after 2 of the 3": binary()[:-5],
    "byte 32: more rows follow": binary(header=(2, 2)),
    "byte 12: .*size 1. is wrong": binary(header=(3, 1)),
    "byte 47: .*damaged": binary() + b"xyz",
    "byte 4: the vector of 'a' holds NaN": b"1 2\na " + struct.pack("<2f", 0, np.nan),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_file_is_refused_with_the_place_and_the_cause(load, message):
    with pytest.raises(w2v.Error, match=message):
        load(FAULTS[message])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("header", [(10**7, 2), (3, 10**7), (10**20, 10**20)])
def test_nothing_is_allocated_on_a_headers_word(tmp_path, pack, header):
    (tmp_path / "v").write_bytes(pack(binary(header=header)))
    tracemalloc.start()
    with pytest.raises(w2v.Error, match="header"):
        w2v.load(tmp_path / "v")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**7


@pytest.mark.parametrize("block_bytes", range(30, 40))
def test_rows_and_line_ends_may_straddle_blocks(load, monkeypatch, block_bytes):
    monkeypatch.setattr(reading, "BLOCK_BYTES", block_bytes)
    words, matrix = [f"é{row}" for row in range(20)], np.arange(40, dtype=np.float32).reshape(20, 2)
    text = "".join(f"{word} {x} {y}\r\n" for word, (x, y) in zip(words, matrix, strict=True))
    for content in (text + "é0 1.0 1.0", binary(words, matrix)):
        loaded = load(content)
        assert loaded.words == words
        assert np.array_equal(loaded.matrix, matrix)
    with pytest.raises(w2v.Error, match="line 21:"):
        load(text + "short 1.0\r\n")


@pytest.mark.parametrize(
    ("content", "format"), [(TEXT.encode(), "text"), (TEXT[4:].encode(), "glove"), (binary(), "binary")]
)
def test_the_first_words_can_be_read_from_a_pipe(content, format):
    read_end, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    loaded = read_model(f"/dev/fd/{read_end}", Decoding(), limit=2)
    os.close(read_end)
    assert (loaded.format, loaded.words) == (format, WORDS[:2])
    assert np.array_equal(loaded.vectors, MATRIX[:2])


@st.composite
def vocabularies(draw):
    letters = st.characters(codec="utf-8", exclude_characters=" \t\r\n\0")
    words = [
        "</s>",
        *draw(
            st.lists(st.text(letters, min_size=1, max_size=4), unique=True, max_size=4).filter(
                lambda words: "</s>" not in words
            )
        ),
    ]
    values = st.floats(width=32, allow_nan=False, allow_infinity=False)
    return words, draw(arrays(np.float32, (len(words), draw(st.integers(1, 4))), elements=values))


@given(vocabularies(), st.sampled_from(["text", "binary", "glove", "native"]))
def test_what_is_saved_is_loaded(load, tmp_path, vocabulary, format):
    words, matrix = vocabulary
    w2v.Embeddings(words, matrix).save(tmp_path / "saved", format)
    loaded = load((tmp_path / "saved").read_bytes())
    assert loaded.words == words
    np.testing.assert_allclose(loaded.matrix, matrix, rtol=0, atol=0 if format == "binary" else 1e-6)


@pytest.mark.parametrize("layout", ["%r", "%.18e", "%.5g", "%.30f"])
def test_numbers_are_read_as_python_reads_them(load, layout):
    values = np.random.default_rng(1).normal(size=600) * np.geomspace(1e-44, 1e37, 600)
    fields = [layout % value for value in values.tolist()]
    loaded = load("1 600\nword " + " ".join(fields) + "\n")
    assert np.array_equal(loaded.matrix[0], np.array(list(map(float, fields)), np.float32))


@given(
    st.sampled_from([TEXT.encode(), binary()]),
    st.integers(0, 50),
    st.integers(0, 3),
    st.binary(max_size=3) | st.from_regex(rb"\A[-+.e0-9 \n]{1,3}\Z"),
)
def test_a_mutated_file_is_refused_or_read_alike_by_both_parsers(tmp_path, monkeypatch, content, at, cut, inserted):
    (tmp_path / "v").write_bytes(content[:at] + inserted + content[at + cut :])
    outcomes = []
    for compiled_from in (0, 1 << 60):
        monkeypatch.setattr(text_vectors, "COMPILED_FROM", compiled_from)
        try:
            loaded = w2v.load(tmp_path / "v")
            assert np.isfinite(loaded.matrix).all()
            outcomes.append((loaded.words, loaded.matrix.tobytes()))
        except w2v.Error as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]


def test_a_binary_file_cut_anywhere_is_refused(load):
    content = binary(end=b"")
    for length in range(len(content)):
        with pytest.raises(w2v.Error):
            load(content[:length])


LANGUAGE_MODELS = {
    "is an ARPA language model.*w2v perplexity": b"by a tool\n\n\\data\\\nngram 1=2\n\n\\1-grams:\n-1\ta\t-0.5\n",
    "is a binary language model of KenLM": b"mmap lm http://kheafield.com/code format version 5\n" + bytes(90),
}


@pytest.mark.parametrize("message", LANGUAGE_MODELS)
def test_a_language_model_is_named_where_vectors_are_expected(tmp_path, message):
    (tmp_path / "v").write_bytes(LANGUAGE_MODELS[message])
    with pytest.raises(w2v.Error, match=message):
        w2v.Embeddings(["a"], np.ones((1, 2))).aligned(tmp_path / "v")
