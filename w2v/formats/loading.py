"""Loading a model or vectors from any file. The formats are told apart by their first bytes."""

import codecs
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from w2v.errors import Error
from w2v.formats import model_file
from w2v.formats.binary_vectors import read_binary
from w2v.formats.fasttext.file import read_fasttext
from w2v.formats.fasttext.parts import is_fasttext
from w2v.formats.reading import HeaderLine, PeekedFile
from w2v.formats.stored import MappedContent
from w2v.formats.text_row import count_values
from w2v.formats.text_vectors import read_text_vectors
from w2v.model import Model
from w2v.settings.general import Decoding
from w2v.streams import open_input, signatures
from w2v.vectors.word_vectors import WordVectors

_SAMPLE_BYTES, _SAMPLE_LINES = 4096, 20
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f]")
_OTHER_KINDS = {
    rb"\x93NUMPY": "a NumPy array, which holds no words; give the file that it was converted from",
    rb"\x80[\x02-\x05]": "a Python pickle; if it is a gensim model, write its vectors with save_word2vec_format",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; pass -encoding utf-16",
    rb"mmap lm http": "a binary language model of KenLM, which w2v does not read; w2v perplexity takes its ARPA file",
    rb"(?ms)(.*?^|\xef\xbb\xbf)[ \t]*\\data\\\s+ngram ": (
        "an ARPA language model, which holds no vectors and no labels; w2v perplexity scores text with it"
    ),
}
"""Patterns for the first bytes of files that hold no vectors, each with what an error calls such a file."""
_KINDS_OF_TEXT = {
    rb"(.*\s)?__label__\S": "labelled text, not a model; name the model first, or train one with w2v supervised",
    rb'\[?\s*\{\s*"|\[\s*\{?$': "JSON, not vectors or a model; name the model first, or train one on its -column",
    rb'[^\s,;]+([,;](\S|$)|\t).*|".*"[,;\t].*': (
        "a table, not a model or vectors, which have a word and its values on each line; name the model first"
    ),
    rb".*\S": "text, not vectors or a model; name the model first, or train one with w2v train",
}
"""What an error calls a text file without vectors. The first pattern that fits its first line decides."""


def read_model(path: str, decoding: Decoding, limit: int | None = None, mmap: bool = False) -> Model:
    """Return the model in a file of any format, plain or compressed.

    A file of plain vectors is read only as far as its first `limit` words. Any other model comes whole. With `mmap`,
    the arrays are views of the file, so that processes share them.
    """
    with open_input(path) as input, PeekedFile(input, decoding, limit, mmap) as source:
        model = replace(_reader_for(source)(source), name=source.name)
        if not mmap:
            return model
        mapped = {"path": os.path.abspath(path), "fingerprint": MappedContent(source).fingerprint()}
        return replace(model, mapped=mapped | {"encoding": decoding.encoding, "errors": decoding.encoding_errors})


def map_again(mapped: Mapping[str, Any]) -> Model:
    """Map the file that a pickled model refers to, and refuse it if it now holds another model."""
    model = read_model(
        mapped["path"], Decoding(encoding=mapped["encoding"], encoding_errors=mapped["errors"]), mmap=True
    )
    if model.mapped != mapped:
        raise Error(f"{model.name} is no longer the model that was mapped and pickled; load it again")
    return model


def read_vectors(path: str, decoding: Decoding, limit: int | None = None) -> WordVectors:
    """Return the word vectors in a file, ready for queries. With a `limit`, only the first `limit` words have one."""
    model = read_model(path, decoding, limit)
    return model.word_vectors() if limit is None else WordVectors(model.words[:limit], model.vectors[:limit])


def _reader_for(source: PeekedFile) -> Callable[[PeekedFile], Model]:
    """Return the reader of a file's format, and refuse a file of another kind by saying what it is."""
    if (is_native := source.head.startswith(model_file.SIGNATURE)) or is_fasttext(source.head):
        if source.mmap and source.stored_bytes is None:
            raise Error(f"{source.name} is compressed or a pipe, so it cannot be mapped; unpack it to a file")
        return model_file.read_native if is_native else read_fasttext
    start = source.head[:_SAMPLE_BYTES]
    if kind := _look_up(_OTHER_KINDS, start) or signatures.foreign_format(start):
        raise Error(f"{source.name} is {kind}")
    if source.mmap:
        raise Error(f"{source.name} is no native or fastText model, so it cannot be mapped; w2v convert it to a .w2v")
    if not (header := HeaderLine.find(source.head)):
        return _read_without_header
    return read_text_vectors if _is_text(source, header) else lambda source: read_binary(source, header)


def _read_without_header(source: PeekedFile) -> Model:
    """Read vectors as GloVe writes them. If that fails, the error says what kind of text the file seems to be."""
    try:
        return read_text_vectors(source)
    except Error:
        head = source.head.removeprefix(codecs.BOM_UTF8)
        lines = [line.strip() for line in re.split(rb"[\r\n]+", head.lstrip(), maxsplit=_SAMPLE_LINES)[:_SAMPLE_LINES]]
        if not lines[0] or 2 * sum(count_values(line) > 0 for line in lines) >= sum(map(bool, lines)):
            raise
        if signatures.looks_binary(head[:_SAMPLE_BYTES]):
            raise Error(f"{source.name} is a binary file that holds no vectors or model that w2v knows") from None
        raise Error(f"{source.name} is {_look_up(_KINDS_OF_TEXT, lines[0][:_SAMPLE_BYTES])}") from None


def _look_up(kinds: Mapping[bytes, str], start: bytes) -> str | None:
    return next((kind for pattern, kind in kinds.items() if re.match(pattern, start)), None)


def _is_text(source: PeekedFile, header: HeaderLine) -> bool:
    """Return whether the rows after a header are text: lines of numbers, or at least free of control characters."""
    rows = source.head[header.end :].lstrip()
    counts = [count_values(line) for line in re.split(rb"[\r\n]+", rows, maxsplit=3)[:3]]
    if counts[0] >= min(header.size, 3) or max(counts) >= max(2, min(header.size, 3)):  # The first word may be blank.
        return True
    try:
        return not _CONTROL.search(codecs.getincrementaldecoder(source.word_encoding)().decode(rows[:_SAMPLE_BYTES]))
    except UnicodeError:
        return False
