"""A word2vec run that takes fastText's flags and writes fastText's files."""

from collections.abc import Sequence
from functools import partial
from typing import BinaryIO

from w2v.formats.fasttext import output_matrix
from w2v.formats.word2vec import write_vectors
from w2v.model import Model
from w2v.settings.fasttext import FastTextSettings, spelled_as_in_fasttext
from w2v.training.job import VectorJob
from w2v.training.word2vec import train_word2vec


def run_fasttext(flags: FastTextSettings, arguments: Sequence[str], cbow: bool) -> Model:
    """Train CBOW or skip-gram, and with `-output` write NAME.bin and NAME.vec."""
    with spelled_as_in_fasttext():
        settings = flags.for_training(cbow)
        with VectorJob(settings, settings.corpus_paths(arguments), settings.output) as job:
            job.add(flags.output and f"{flags.output}.vec", partial(write_vectors, format="text"), settings.init)
            if flags.output and flags.saveOutput:
                job.add(f"{flags.output}.output", _write_output_vectors)
            return train_word2vec(settings, job)


def _write_output_vectors(stream: BinaryIO, model: Model) -> None:
    write_vectors(stream, Model.of_vectors(model.words, output_matrix(model)), "text")
