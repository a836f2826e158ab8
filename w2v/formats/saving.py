"""The formats that vectors are saved in, for `w2v convert` and `Embeddings.save`."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

from w2v import report
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import UsageError
from w2v.formats.fasttext import write_fasttext
from w2v.formats.model import model_of
from w2v.formats.model_file import write_model
from w2v.formats.output import Outputs, require_room
from w2v.formats.printing import printed_lines
from w2v.formats.word2vec import write_vectors
from w2v.formats.writable import Run, projector_labels, refuse_infinite, runs_of_rows, spellings_for
from w2v.settings.general import COMPRESSIONS
from w2v.vectors.embeddings import Embeddings
from w2v.vectors.search import blocks

_NAME = re.compile(
    rf"(?P<stem>.*?)(?P<suffix>\.(bin|w2v|npy|tsv))?(?P<packing>\.({'|'.join(COMPRESSIONS)}))?", re.I | re.S
)


class Format(NamedTuple):
    """A format of one file, which holds the words with their vectors."""

    write: Callable[[BinaryIO, Embeddings], None]
    suffix: str | None = None
    """The suffix that stands for this format when none is named."""
    keeps_ngrams: bool = False


class SplitFormat(NamedTuple):
    """A format of two files: a bare matrix, and a line for each of its rows. It leaves out `</s>`."""

    write: Callable[[BinaryIO, list[Run]], None]
    suffix: str
    words_suffix: str
    spell: Callable[[Sequence[str]], Sequence[str | None]]
    keeps_ngrams: bool = False


class VectorOutput:
    """The file or files of one format, checked now and written later."""

    def __init__(self, outputs: Outputs, path: str, format: str | None) -> None:
        name = _NAME.fullmatch(path)
        assert name
        by_suffix = {each.suffix: key for key, each in FORMATS.items() if each.suffix}
        self.format = format or by_suffix.get((name["suffix"] or "").lower(), "text")
        self._layout, self._output = FORMATS[self.format], outputs.add(path)
        if isinstance(self._layout, SplitFormat):
            if self._output.target in ("-", None):
                raise UsageError(f"-format {self.format} writes a second file beside the first; name a file")
            self._words_output = outputs.add(name["stem"] + self._layout.words_suffix + (name["packing"] or ""))

    def write(self, embeddings: Embeddings, had_ngrams: bool = False) -> None:
        """Write the vectors, and say so if n-grams are lost. `had_ngrams` tells of those that the caller dropped."""
        if self.format == "fasttext" and (model := model_of(embeddings)).has_subwords:
            bucket_bytes = 4 * model.settings["bucket"] * model.vectors.shape[1]
            require_room({self._output: bucket_bytes}, "choose a format without a row for every bucket")
        if isinstance(self._layout, SplitFormat):
            self._write_split(self._layout, embeddings)
        else:
            with self._output.open() as stream:
                self._layout.write(stream, embeddings)
        loss = f"{self._output.name} gets no n-grams, so unknown words have no vectors there"
        if not model_of(embeddings).has_subwords:
            if had_ngrams:
                report.warning(f"{loss}; -max-vocab, -align and -normalize drop them")
        elif not self._layout.keeps_ngrams:
            report.warning(f"{loss}; the formats native (.w2v) and fasttext keep them")

    def _write_split(self, layout: SplitFormat, embeddings: Embeddings) -> None:
        refuse_infinite(embeddings.words, embeddings.matrix)
        spellings = [None if word == SENTENCE_END else word for word in layout.spell(embeddings.words)]
        with self._output.open() as stream:
            layout.write(stream, runs_of_rows(spellings, embeddings.matrix))
        with self._words_output.open() as stream:
            stream.write("".join(f"{word}\n" for word in spellings if word is not None).encode())


def _write_rows(format: str, stream: BinaryIO, embeddings: Embeddings) -> None:
    write_vectors(stream, embeddings.words, embeddings.matrix, format)


def _write_npy(stream: BinaryIO, runs: list[Run]) -> None:
    shape = (sum(len(run.matrix) for run in runs), runs[0].matrix.shape[1])
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)  # type: ignore[no-untyped-call, unused-ignore]
    for _, matrix in runs:
        for rows in blocks(matrix):
            stream.write(np.asarray(matrix[rows], "<f4").tobytes())


def _write_projector(stream: BinaryIO, runs: list[Run]) -> None:
    for _, matrix in runs:
        for lines in printed_lines(None, matrix, "\t"):
            stream.write(lines)


FORMATS: dict[str, Format | SplitFormat] = {
    "text": Format(partial(_write_rows, "text")),
    "binary": Format(partial(_write_rows, "binary"), ".bin"),
    "glove": Format(partial(_write_rows, "glove")),
    "fasttext": Format(lambda stream, embeddings: write_fasttext(stream, model_of(embeddings)), keeps_ngrams=True),
    "native": Format(lambda stream, embeddings: write_model(stream, model_of(embeddings)), ".w2v", keeps_ngrams=True),
    "npy": SplitFormat(_write_npy, ".npy", ".words.txt", partial(spellings_for, "npy")),
    "projector": SplitFormat(_write_projector, ".tsv", ".metadata.tsv", projector_labels),
}
