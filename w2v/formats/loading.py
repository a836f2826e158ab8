"""Loading a model or vectors from any file. The formats are told apart by their first bytes."""

import codecs
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from w2v.errors import Error
from w2v.formats import model_file
from w2v.formats.binary_vectors import read_binary
from w2v.formats.fasttext.file import read_fasttext
from w2v.formats.fasttext.parts import is_fasttext
from w2v.formats.reading import Header, OpenFile
from w2v.formats.text_row import count_values
from w2v.formats.text_vectors import read_text_vectors
from w2v.model import Model
from w2v.settings.general import Decoding
from w2v.streams import open_input
from w2v.vectors.word_vectors import WordVectors

Reader = Callable[[OpenFile], Model]


def _refused(what: str) -> Reader:
    """Return a reader that refuses its file, and says `what` that is."""

    def refuse(source: OpenFile) -> Model:
        raise Error(f"{source.name} is {what}")

    return refuse


_READERS_BY_SIGNATURE: dict[bytes, Reader] = {
    model_file.SIGNATURE: model_file.read_native,
    b"\x93NUMPY": _refused("a NumPy array, which holds no words; give the file that it was converted from"),
    **dict.fromkeys(
        (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
        _refused("a Python pickle; if it is a gensim model, write its vectors with save_word2vec_format"),
    ),
    **dict.fromkeys((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), _refused("UTF-16 text; pass -encoding utf-16")),
}

_SAMPLE_BYTES = 4096
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f]")


def read_model(path: str, decoding: Decoding, limit: int | None = None) -> Model:
    """Return the model in a file of any format, plain or compressed.

    A file of plain vectors is read only as far as its first `limit` words. Any other model comes whole.
    """
    with open_input(path) as input, OpenFile(input, decoding, limit) as source:
        return replace(_reader_for(source)(source), name=source.name)


def read_vectors(path: str, decoding: Decoding, limit: int | None = None) -> WordVectors:
    """Return the word vectors in a file, ready for queries. With a `limit`, only the first `limit` words have one."""
    model = read_model(path, decoding, limit)
    return model.word_vectors() if limit is None else WordVectors(model.words[:limit], model.vectors[:limit])


def _reader_for(source: OpenFile) -> Reader:
    if is_fasttext(source.head):
        return read_fasttext
    for signature, reader in _READERS_BY_SIGNATURE.items():
        if source.head.startswith(signature):
            return reader
    header = Header.find(source.head)
    return partial(read_binary, header=header) if header and not _is_text(source, header) else read_text_vectors


def _is_text(source: OpenFile, header: Header) -> bool:
    """Return whether the rows after a header are text: lines of numbers, or at least free of control characters."""
    rows = source.head[header.end :].lstrip()
    counts = [count_values(line) for line in re.split(rb"[\r\n]+", rows, maxsplit=3)[:3]]
    if counts[0] >= min(header.size, 3) or max(counts) >= max(2, min(header.size, 3)):  # The first word may be blank.
        return True
    try:
        return not _CONTROL.search(codecs.getincrementaldecoder(source.word_encoding)().decode(rows[:_SAMPLE_BYTES]))
    except UnicodeError:
        return False
