"""The formats that vectors are saved in, for `w2v convert` and `Embeddings.save`."""

import re
from collections.abc import Callable
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

from w2v.arrays import Floats
from w2v.corpus.blocks import SENTENCE_END
from w2v.embeddings.embeddings import Embeddings, row_of
from w2v.embeddings.search import blocks
from w2v.errors import UsageError
from w2v.formats.fasttext import write_fasttext
from w2v.formats.model import model_of
from w2v.formats.output import Outputs, require_room
from w2v.formats.printing import printed_lines
from w2v.formats.word2vec import refuse_unwritable, write_vectors
from w2v.settings.results import COMPRESSIONS

Writer = Callable[[BinaryIO, Embeddings], None]

_NAME = re.compile(rf"(?P<stem>.*?)(?P<suffix>\.(bin|npy|tsv))?(?P<packing>\.({'|'.join(COMPRESSIONS)}))?", re.I | re.S)


class Format(NamedTuple):
    write: Writer
    suffix: str | None = None
    """The suffix that stands for this format when none is named."""
    words_suffix: str | None = None
    """Where the words go, if into a file of their own."""


class VectorOutput:
    """The file or files of one format, checked now and written later."""

    def __init__(self, outputs: Outputs, path: str, format: str | None) -> None:
        name = _NAME.fullmatch(path)
        assert name
        by_suffix = {each.suffix: key for key, each in FORMATS.items() if each.suffix}
        self.format = format or by_suffix.get((name["suffix"] or "").lower(), "text")
        write, _, words_suffix = FORMATS[self.format]
        self._files = [(outputs.add(path), write)]
        if words_suffix:
            if self._files[0][0].target in ("-", None):
                raise UsageError(f"-format {self.format} writes a second file beside the first; name a file")
            self._files.append((outputs.add(name["stem"] + words_suffix + (name["packing"] or "")), _write_words))

    def write(self, embeddings: Embeddings) -> None:
        if self.format == "fasttext" and (model := model_of(embeddings)).has_subwords:
            bucket_bytes = 4 * model.settings["bucket"] * model.vectors.shape[1]
            require_room({self._files[0][0]: bucket_bytes}, "choose a format without a row for every bucket")
        for output, write in self._files:
            with output.open() as stream:
                write(stream, embeddings)


def _write_rows(format: str, stream: BinaryIO, embeddings: Embeddings) -> None:
    write_vectors(stream, embeddings.words, embeddings.matrix, format)


def _write_npy(stream: BinaryIO, embeddings: Embeddings) -> None:
    refuse_unwritable(embeddings.words, embeddings.matrix, "npy", "\r\n")
    parts = _around_sentence_end(embeddings)
    shape = (sum(map(len, parts)), embeddings.matrix.shape[1])
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)  # type: ignore[no-untyped-call, unused-ignore]
    for part in parts:
        for rows in blocks(part):
            stream.write(np.asarray(part[rows], "<f4").tobytes())


def _write_projector(stream: BinaryIO, embeddings: Embeddings) -> None:
    refuse_unwritable(embeddings.words, embeddings.matrix, "projector", "\t\r\n")
    for part in _around_sentence_end(embeddings):
        for lines in printed_lines(None, part, "\t"):
            stream.write(lines)


def _write_words(stream: BinaryIO, embeddings: Embeddings) -> None:
    end = row_of(embeddings, SENTENCE_END)
    stream.write("".join(f"{word}\n" for row, word in enumerate(embeddings.words) if row != end).encode())


def _around_sentence_end(embeddings: Embeddings) -> list[Floats]:
    row, matrix = row_of(embeddings, SENTENCE_END), embeddings.matrix
    return [matrix] if row is None else [matrix[:row], matrix[row + 1 :]]


FORMATS = {
    "text": Format(partial(_write_rows, "text")),
    "binary": Format(partial(_write_rows, "binary"), ".bin"),
    "glove": Format(partial(_write_rows, "glove")),
    "fasttext": Format(lambda stream, embeddings: write_fasttext(stream, model_of(embeddings))),
    "npy": Format(_write_npy, ".npy", ".words.txt"),
    "projector": Format(_write_projector, ".tsv", ".metadata.tsv"),
}
