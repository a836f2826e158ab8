"""A run with fastText's flags, which leaves fastText's files."""

from collections.abc import Sequence

from w2v.errors import Error
from w2v.formats.fasttext import output_matrix
from w2v.formats.word2vec import write_vectors
from w2v.settings.fasttext import FastTextSettings, in_fasttext_spelling
from w2v.training.job import Job
from w2v.training.word2vec import train_word2vec


def run_fasttext(flags: FastTextSettings, arguments: Sequence[str], cbow: bool) -> None:
    try:
        settings = flags.for_training(cbow)
        with Job(settings, settings.corpus_paths(arguments), settings.output) as job:
            job.add(
                f"{flags.output}.vec",
                lambda out, model: write_vectors(out, model.words, model.vectors, "text"),
                settings.init,
            )
            if flags.saveOutput:
                job.add(
                    f"{flags.output}.output",
                    lambda out, model: write_vectors(out, model.words, output_matrix(model), "text"),
                )
            train_word2vec(settings, job)
    except Error as error:
        error.args = (in_fasttext_spelling(str(error)),)
        raise
