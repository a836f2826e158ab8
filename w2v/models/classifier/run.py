"""A classifier's run from start to end, and the run that makes it smaller."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import numpy as np

from w2v import report
from w2v.corpus.blocks import BLOCK_LENGTH, file_texts, line_blocks
from w2v.errors import Error, UsageError
from w2v.formats.fasttext.file import output_matrix, write_fasttext
from w2v.formats.fasttext.model import is_quantized, labels_of, spellings_of, with_arrays
from w2v.formats.loading import read_model
from w2v.formats.output import require_disk_space
from w2v.formats.word2vec import write_vectors
from w2v.model import Model
from w2v.models.classifier.autotune import Autotune
from w2v.models.classifier.flags import Quantize, Supervised
from w2v.models.classifier.learner import chosen
from w2v.models.classifier.shrinking import Start, shrunk
from w2v.models.classifier.text import LabelledText
from w2v.settings.general import Decoding
from w2v.training.job import Job
from w2v.training.loop import Loop


def text_blocks(paths: Sequence[str], decoding: Decoding, length: int = BLOCK_LENGTH) -> Iterator[bytes]:
    """Return the lines of files and folders in blocks, as UTF-8."""
    return line_blocks(map(str.encode, file_texts(paths, decoding)), length)


def run_supervised(flags: Supervised, arguments: Sequence[str] = ()) -> Model:
    """Train a classifier, and with `-output` write its files."""
    settings = flags
    if not (paths := [*([flags.train] if flags.train else []), *arguments]):
        raise UsageError("-input is missing; name the labelled text, or - for stdin")
    with Job[Model](settings, paths) as job:
        if flags.output:
            output = job.add(
                flags.output + (".ftz" if flags.autotune_modelsize else ".bin"), write_fasttext, format="fasttext"
            )
            job.add(f"{flags.output}.vec", partial(write_vectors, format="text"))
            job.add(f"{flags.output}.output" if flags.save_output else None, _write_label_vectors)
            if output and not flags.autotune_validation:
                require_disk_space({output: 4 * settings.buckets * settings.size}, "lower -bucket or -dim")
        vectors = _pretrained(flags)
        settings = replace(settings, size=vectors.vectors.shape[1]) if vectors else settings
        validation = list(text_blocks([flags.autotune_validation], flags)) if flags.autotune_validation else None
        loop = Loop(settings, job, None, ("iter", "alpha") if settings.scaled else ())
        text = LabelledText(job.reading(text_blocks(paths, flags)), flags.label, settings.workers, flags.temp_dir)
        start = Start(text, text.dictionary(settings, spellings_of(vectors) if vectors else ()), vectors)
        _summarize(start)
        settings = chosen(settings, len(text.line_bytes)) if settings.scaled else settings
        if validation is not None:
            return job.write(Autotune(flags, start, validation, loop.log).search(settings))
        if settings.scaled:
            report.summary(
                f"Chose {settings.iter} epochs at a rate of {settings.alpha:g}, with larger steps for longer lines; "
                "-lr or -epoch trains as fastText does"
            )
        learner = start.learner(settings)
        fingerprints = {"init": f"{zlib.crc32(vectors.vectors.tobytes()):08x}"} if vectors else {}
        loop.require_settings(settings)
        loop.run(learner, text, partial(learner.model, to_resume=True), None, fingerprints)
        return job.write(learner.model())


def run_quantize(flags: Quantize, model: Model | None = None) -> Model:
    """Quantize `model`, or else PREFIX.bin, and with `-output` write PREFIX.ftz."""
    paths = [flags.train] if flags.train and flags.retrain and flags.cutoff else []
    reading = Supervised(threads=flags.threads, seed=flags.seed, spellings=flags.spellings)
    with Job[Model](flags, paths) as job:
        job.add(flags.output and f"{flags.output}.ftz", write_fasttext, format="fasttext")
        model = model or read_model(f"{flags.output}.bin", Decoding())
        if is_quantized(model):
            raise Error(f"{model.name} is quantized already; start from the .bin that it was made from")
        if not model.is_classifier:
            flags.refuse_idle(True, "on word vectors, only on a classifier", "cutoff", "retrain")
            model = with_arrays(
                model, inputs=model.unread("inputs" if model.has_subwords else "vectors"), outputs=output_matrix(model)
            )
        elif flags.retrain and not flags.cutoff:
            report.warning("-retrain has no effect without a -cutoff")
        label = flags.label if "label" in flags.given else model.settings.get("label", flags.label)
        text = LabelledText(text_blocks(paths, flags), label, reading.workers, None) if paths else None
        return job.write(
            shrunk(model, flags, replace(reading, iter=flags.iter, alpha=flags.alpha, label=label, scaled=False), text)
        )


def _pretrained(flags: Supervised) -> Model | None:
    if not flags.init:
        return None
    model = read_model(flags.init, Decoding())
    if "size" in flags.given and model.vectors.shape[1] != flags.size:
        raise UsageError(
            f"{model.name} has vectors of size {model.vectors.shape[1]}, not -dim {flags.size}; leave -dim out"
        )
    kept = [
        row
        for row, word in enumerate(model.words)
        if not set(word) & set(" \t\n\r\v\f\0") and not word.startswith(flags.label)
    ]
    return Model.of_vectors([model.words[row] for row in kept], model.vectors[kept])


def _summarize(start: Start) -> None:
    text, (spellings, _, labels) = start.text, start.dictionary
    is_label = text.types(spellings)[:, 2] >= len(spellings) - labels
    lines, step = len(text.line_bytes), 1 << 16
    unlabelled = 0
    for first in range(0, lines, step):
        offsets = text.offsets[first : first + step + 1]
        labelled = np.logical_or.reduceat(is_label[text.tokens[offsets[0] : offsets[-1]]], offsets[:-1] - offsets[0])
        unlabelled += int(np.count_nonzero(~labelled & (np.diff(offsets) > 1)))
    report.summary(
        f"Read {len(text.tokens) - lines:,} tokens in {lines:,} lines, "
        f"with {len(spellings) - labels:,} words and {labels:,} labels"
    )
    if unlabelled:
        report.warning(f"{unlabelled:,} of the {lines:,} lines have no label, and are left out")


def _write_label_vectors(stream: BinaryIO, model: Model) -> None:
    labels = [label.decode(errors="backslashreplace") for label in labels_of(model)]
    write_vectors(stream, Model.of_vectors(labels, model.arrays["outputs"]), "text")
