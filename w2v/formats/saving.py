"""Saving a model in any format. Trainers, `convert` and Python's `save` all write through `VectorOutput`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import UsageError
from w2v.formats import model2vec
from w2v.formats.fasttext.file import write_fasttext
from w2v.formats.fasttext.model import is_quantized
from w2v.formats.model_file import write_model
from w2v.formats.output import Output, Outputs, require_disk_space
from w2v.formats.replacing import refuse_loss
from w2v.formats.word2vec import printed_lines, write_classes, write_vectors
from w2v.formats.writable import Span, projector_labels, refuse_infinite, spans_of_rows, spellings_for
from w2v.model import Model
from w2v.settings.general import compression_of, uncompressed_name
from w2v.settings.suffixes import VECTOR_FORMATS, format_for, suffix_of
from w2v.text.tokenizer import Pipeline
from w2v.vectors.clustering import classes
from w2v.vectors.search import blocks


class Options(NamedTuple):
    """What some formats need besides the model."""

    workers: int = 1
    classes: int = 0
    pooling: str = "mean"
    tokenizer: Pipeline | None = None


class Format(NamedTuple):
    """One way to store word vectors."""

    write: Callable[..., None]
    """Takes the model, the `Options`, and an `Output` for each file."""
    bytes_per_value: int
    """The least that one number of one word's vector takes on the disk."""
    name_files: Callable[[Outputs, str], list[str]] = lambda _, path: [path]
    """Takes the path that the user gave, and returns those of all the files, the matrix's first."""
    keeps_model: bool = False
    """Whether the format holds the counts, the output vectors and the n-grams too."""


class VectorOutput:
    """The files that a model is saved to. They are checked when this is made, and written later."""

    def __init__(self, outputs: Outputs, path: str, format: str | None, may_replace: str | None = None) -> None:
        """Without a `format`, the suffix decides it, and under `.bin` a fastText model stays one."""
        self.format = format or format_for(path, *VECTOR_FORMATS)
        self._path, self._by_suffix = path, format is None
        fullest = "fasttext" if self._by_suffix and self.format == "binary" else self.format
        first, *others = FORMATS[self.format].name_files(outputs, path)
        self.output = outputs.add(first, fullest, any_suffix=True, may_replace=may_replace)
        self._outputs = [self.output, *(outputs.add(other, self.format, any_suffix=True) for other in others)]

    @property
    def keeps_model(self) -> bool:
        return FORMATS[self.format].keeps_model

    def least_bytes(self, words: int, size: int, buckets: int) -> int:
        """Return a lower bound on the file's size. fastText's file holds a row for every bucket, used or not."""
        return size * (words * FORMATS[self.format].bytes_per_value + (4 * buckets if self.format == "fasttext" else 0))

    def write(self, model: Model, options: Options = Options()) -> None:  # noqa: B008
        """Write the model, unless that would lose what the old file holds."""
        if self._by_suffix and self.format == "binary" and (model.format == "fasttext" or model.is_classifier):
            self.format = "fasttext"
        if self._by_suffix and suffix_of(self.output.path) == ".ftz" and not is_quantized(model):
            raise UsageError(f"{model.name} is not quantized; end the name in .bin, or make a .ftz with w2v quantize")
        refuse_loss(self.output.path, self.format if model.settings else "plain vectors")
        if self.format == "fasttext" and model.has_subwords and not is_quantized(model):
            least = self.least_bytes(0, model.unread("vectors").shape[1], model.settings["bucket"])
            require_disk_space({self.output: least}, "choose a format without a row for every bucket")
        FORMATS[self.format].write(model, options, *self._outputs)

    def warn_of_losses(self, original: Model, saved: Model) -> None:
        """Say what the file lacks that a user of `original` would miss. `saved` is what an edit has left of it."""
        if self.format == "classes" or (self.keeps_model and saved.settings):
            return
        is_edited, tokenizer = saved is not original, original.tokenizer
        holds_rules = tokenizer and self.format == "model2vec" and model2vec.can_follow(tokenizer)
        losses = {
            "n-grams, so unknown words have no vectors there": original.has_subwords,
            "tokenizer, so give it text that is tokenized": tokenizer and not holds_rules,
            "labels, so it is no classifier": original.is_classifier and is_edited,
        }
        why = "-max-vocab, -align and -normalize leave only vectors" if is_edited else "a .w2v keeps the whole model"
        if lost := [loss for loss, applies in losses.items() if applies]:
            report.warning(f"{self._path} gets no {', and no '.join(lost)}; {why}")


def _with_words_file(suffix: str, _: Outputs, path: str) -> list[str]:
    """Return `path` and the file of its words, such as `v.npy.gz` and `v.words.txt.gz`."""
    if not Output(path).file:
        raise UsageError("this format writes a second file beside the first; name a file")
    name = uncompressed_name(path)
    stem = name.with_suffix("") if suffix_of(path) in (".npy", ".tsv", ".bin", ".w2v") else name
    return [path, f"{stem}{suffix}" + (path[path.rindex(".") :] if compression_of(path) else "")]


def _write_rows(format: str, model: Model, options: Options, output: Output) -> None:
    with output.open() as stream:
        write_vectors(stream, model, format, options.workers)


def _write_whole(write: Callable[..., None], model: Model, _: Options, output: Output) -> None:
    with output.open() as stream:
        write(stream, model)


def _write_classes(model: Model, options: Options, output: Output) -> None:
    with output.open() as stream:
        write_classes(stream, model.words, classes(model.vectors, options.classes))


def _write_model2vec(model: Model, options: Options, *outputs: Output) -> None:
    model2vec.write_model2vec(model, options.pooling, options.tokenizer, outputs)


def _write_npy(model: Model, _: Options, output: Output, words_output: Output) -> None:
    spans = _write_words(model, spellings_for("npy", model.words), words_output)
    shape = (sum(len(span.matrix) for span in spans), model.vectors.shape[1])
    with output.open() as stream:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(stream, header)  # type: ignore[no-untyped-call, unused-ignore]
        for span in spans:
            stream.writelines(np.asarray(span.matrix[rows], "<f4").tobytes() for rows in blocks(span.matrix))


def _write_projector(model: Model, options: Options, output: Output, words_output: Output) -> None:
    spans = _write_words(model, projector_labels(model.words), words_output)
    with output.open() as stream:
        for span in spans:
            stream.writelines(printed_lines(None, span.matrix, "\t", workers=options.workers))


def _write_words(model: Model, spellings: Sequence[str | None], output: Output) -> list[Span]:
    """Write a line for each word but `</s>`, and return the rows that go with those lines."""
    refuse_infinite(model.words, model.vectors)
    kept = [None if word == SENTENCE_END else word for word in spellings]
    with output.open() as stream:
        stream.write("".join(f"{word}\n" for word in kept if word is not None).encode())
    return spans_of_rows(kept, model.vectors)


FORMATS = {
    "text": Format(partial(_write_rows, "text"), 9),  # Six decimals, with the digit and point before, and a space.
    "binary": Format(partial(_write_rows, "binary"), 4),
    "glove": Format(partial(_write_rows, "glove"), 9),
    "fasttext": Format(partial(_write_whole, write_fasttext), 8, keeps_model=True),  # It has two matrices.
    "native": Format(partial(_write_whole, write_model), 4, keeps_model=True),
    "npy": Format(_write_npy, 4, partial(_with_words_file, ".words.txt")),
    "projector": Format(_write_projector, 9, partial(_with_words_file, ".metadata.tsv")),
    "model2vec": Format(_write_model2vec, 4, model2vec.name_files),
    "classes": Format(_write_classes, 0),
}
