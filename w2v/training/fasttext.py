"""A word2vec run that takes fastText's flags and writes fastText's files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from w2v import report
from w2v.formats.fasttext import output_matrix
from w2v.formats.word2vec import write_vectors
from w2v.model import Model
from w2v.settings.fasttext import FastTextSettings, spelled_as_in_fasttext
from w2v.training.job import VectorJob
from w2v.training.word2vec import train_word2vec

_MAX_SKIPGRAM_RATE = 0.2
"""fastText bears more, and its tutorial uses 0.5. A rate above 1 is taken as it is, and ends in an error."""


def run_fasttext(flags: FastTextSettings, arguments: Sequence[str], cbow: bool) -> Model:
    """Train CBOW or skip-gram, and with `-output` write NAME.bin and NAME.vec."""
    with spelled_as_in_fasttext():
        settings = flags.for_training(cbow)
        if not cbow and _MAX_SKIPGRAM_RATE < settings.rate <= 1:
            report.warning(f"skip-gram's shared steps diverge above -lr {_MAX_SKIPGRAM_RATE}, so this run starts there")
            settings = replace(settings, alpha=_MAX_SKIPGRAM_RATE)
        with VectorJob(settings, settings.corpus_paths(arguments), settings.output) as job:
            job.add(flags.output and f"{flags.output}.vec", partial(write_vectors, format="text"), settings.init)
            if flags.output and flags.saveOutput:
                job.add(f"{flags.output}.output", _write_output_vectors)
            return train_word2vec(settings, job)


def _write_output_vectors(stream: BinaryIO, model: Model) -> None:
    write_vectors(stream, Model.of_vectors(model.words, output_matrix(model)), "text")
