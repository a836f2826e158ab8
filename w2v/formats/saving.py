"""Saving a model in any format, and converting a file from one format to another."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

from w2v import report
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import UsageError
from w2v.formats.fasttext.file import write_fasttext
from w2v.formats.loading import read_model, read_vectors
from w2v.formats.model_file import write_model
from w2v.formats.output import Outputs, require_disk_space
from w2v.formats.word2vec import printed_lines, write_vectors
from w2v.formats.writable import Span, projector_labels, refuse_infinite, spans_of_rows, spellings_for
from w2v.model import Model
from w2v.settings.files import Conversion
from w2v.settings.general import COMPRESSIONS, refuse_shared_stdin
from w2v.vectors.alignment import rotation_onto, transform_in_place
from w2v.vectors.search import blocks
from w2v.vectors.word_vectors import WordVectors

_NAME = re.compile(
    rf"(?P<stem>.*?)(?P<suffix>\.(bin|w2v|npy|tsv))?(?P<packing>\.({'|'.join(COMPRESSIONS)}))?", re.I | re.S
)


class Format(NamedTuple):
    """A format of one file, which holds the words with their vectors."""

    write: Callable[[BinaryIO, Model], None]
    suffix: str | None = None
    """The suffix that stands for this format when none is named."""
    keeps_ngrams: bool = False


class SplitFormat(NamedTuple):
    """A format of two files: a bare matrix, and a line for each of its rows. It leaves out `</s>`."""

    write: Callable[[BinaryIO, list[Span]], None]
    suffix: str
    words_suffix: str
    spell: Callable[[Sequence[str]], Sequence[str | None]]
    keeps_ngrams: bool = False


class VectorOutput:
    """The one or two files that a model is saved to. They are checked when this is made, and written later."""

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

    def write(self, model: Model, had_ngrams: bool = False) -> None:
        """Write the vectors, and say so if n-grams are lost. `had_ngrams` tells of those that the caller dropped."""
        if self.format == "fasttext" and model.has_subwords:
            bucket_bytes = 4 * model.settings["bucket"] * model.vectors.shape[1]
            require_disk_space({self._output: bucket_bytes}, "choose a format without a row for every bucket")
        if isinstance(self._layout, SplitFormat):
            self._write_split(self._layout, model)
        else:
            with self._output.open() as stream:
                self._layout.write(stream, model)
        loss = f"{self._output.name} gets no n-grams, so unknown words have no vectors there"
        if not model.has_subwords:
            if had_ngrams:
                report.warning(f"{loss}; -max-vocab, -align and -normalize drop them")
        elif not self._layout.keeps_ngrams:
            report.warning(f"{loss}; the formats native (.w2v) and fasttext keep them")

    def _write_split(self, layout: SplitFormat, model: Model) -> None:
        refuse_infinite(model.words, model.vectors)
        spellings = [None if word == SENTENCE_END else word for word in layout.spell(model.words)]
        with self._output.open() as stream:
            layout.write(stream, spans_of_rows(spellings, model.vectors))
        with self._words_output.open() as stream:
            stream.write("".join(f"{word}\n" for word in spellings if word is not None).encode())


def convert_file(path: str, output_path: str, settings: Conversion) -> None:
    """Write the model in `path` in another format, after cutting, aligning and normalising its vectors as asked."""
    refuse_shared_stdin(vectors=path, align=settings.align)
    with Outputs([path, settings.align] if settings.align else [path]) as outputs:
        output = VectorOutput(outputs, output_path, settings.format)
        original = read_model(path, settings, settings.max_vocab and settings.max_vocab + 1)
        model = _edited(original, settings) if settings.max_vocab or settings.align or settings.normalize else original
        output.write(model, had_ngrams=original.has_subwords)
    content = f"{len(model.words):,} vectors of size {model.vectors.shape[1]:,}" if model.has_vectors else model.name
    report.summary(f"Converted {content} to {output.format}")


def _edited(model: Model, settings: Conversion) -> Model:
    """Return the plain vectors that `-max-vocab`, `-align` and `-normalize` leave. The model's own are overwritten."""
    kept = settings.max_vocab
    if kept and SENTENCE_END in model.words[: kept + 1]:
        kept += 1
    vectors = WordVectors(model.words[:kept], model.vectors[:kept])
    if settings.align or settings.normalize:
        rotation = rotation_onto(vectors, read_vectors(settings.align, settings)) if settings.align else None
        transform_in_place(vectors.matrix, rotation, settings.normalize)
    return Model.of_vectors(vectors.words, vectors.matrix)


def _write_npy(stream: BinaryIO, spans: list[Span]) -> None:
    shape = (sum(len(span.matrix) for span in spans), spans[0].matrix.shape[1])
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)  # type: ignore[no-untyped-call, unused-ignore]
    for _, matrix in spans:
        for rows in blocks(matrix):
            stream.write(np.asarray(matrix[rows], "<f4").tobytes())


def _write_projector(stream: BinaryIO, spans: list[Span]) -> None:
    for _, matrix in spans:
        for lines in printed_lines(None, matrix, "\t"):
            stream.write(lines)


FORMATS: dict[str, Format | SplitFormat] = {
    "text": Format(partial(write_vectors, format="text")),
    "binary": Format(partial(write_vectors, format="binary"), ".bin"),
    "glove": Format(partial(write_vectors, format="glove")),
    "fasttext": Format(write_fasttext, keeps_ngrams=True),
    "native": Format(write_model, ".w2v", keeps_ngrams=True),
    "npy": SplitFormat(_write_npy, ".npy", ".words.txt", partial(spellings_for, "npy")),
    "projector": SplitFormat(_write_projector, ".tsv", ".metadata.tsv", projector_labels),
}
