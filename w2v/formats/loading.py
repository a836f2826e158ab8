"""The one loader of vectors, which tells the formats apart by their first bytes."""

import codecs
import os
import re
from collections.abc import Callable

from w2v.errors import Error
from w2v.formats import fasttext, model_file
from w2v.formats.binary_vectors import read_binary
from w2v.formats.rows import Header
from w2v.formats.text_row import count_values
from w2v.formats.text_vectors import read_text_vectors
from w2v.formats.vector_file import Source, VectorFile
from w2v.settings.general import Decoding
from w2v.streams import open_input
from w2v.vectors.embeddings import Embeddings

Reader = Callable[[Source], VectorFile]


def _refused(what: str) -> Reader:
    def refuse(source: Source) -> VectorFile:
        raise Error(f"{source.name} is {what}")

    return refuse


_READERS_BY_SIGNATURE: dict[bytes, Reader] = {
    model_file.SIGNATURE: model_file.read_model,
    b"\x93NUMPY": _refused("a NumPy array, which holds no words; give the file that it was converted from"),
    **dict.fromkeys(
        (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
        _refused("a Python pickle; if it is a gensim model, write its vectors with save_word2vec_format"),
    ),
    **dict.fromkeys((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), _refused("UTF-16 text; pass -encoding utf-16")),
}

_SAMPLE_BYTES = 4096
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f]")


def load(path: str | os.PathLike[str], *, encoding: str = "utf-8", encoding_errors: str = "strict") -> Embeddings:
    """Open a file of vectors in any format that `w2v` reads, plain or compressed."""
    decoding = Decoding.parse({"encoding": encoding, "encoding_errors": encoding_errors})
    return read_vector_file(os.fspath(path), decoding).embeddings


def read_vector_file(path: str, decoding: Decoding, limit: int | None = None) -> VectorFile:
    """The vectors in `path`, or only the first `limit` of them."""
    with open_input(path) as input, Source(input, decoding, limit) as source:
        if fasttext.is_fasttext(source.head):
            return _first(fasttext.read_fasttext(source), limit)
        for signature, reader in _READERS_BY_SIGNATURE.items():
            if source.head.startswith(signature):
                return _first(reader(source), limit)
        header = Header.find(source.head)
        if header and not _is_text(source, header):
            return read_binary(source, header)
        return read_text_vectors(source)


def _first(whole: VectorFile, limit: int | None) -> VectorFile:
    words, matrix = whole.embeddings.words, whole.embeddings.matrix
    return whole if limit is None else whole._replace(embeddings=Embeddings(words[:limit], matrix[:limit]))


def _is_text(source: Source, header: Header) -> bool:
    """Tell whether the rows after a header are text: lines of numbers, or at least free of control characters."""
    rows = source.head[header.end :].lstrip()
    counts = [count_values(line) for line in re.split(rb"[\r\n]+", rows, maxsplit=3)[:3]]
    if counts[0] >= min(header.size, 3) or max(counts) >= max(2, min(header.size, 3)):  # The first word may be blank.
        return True
    try:
        return not _CONTROL.search(codecs.getincrementaldecoder(source.word_encoding)().decode(rows[:_SAMPLE_BYTES]))
    except UnicodeError:
        return False
