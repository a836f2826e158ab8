"""The run of an n-gram language model from start to end: read, count, smooth, write."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

from w2v import report
from w2v.corpus.blocks import SENTENCE_START
from w2v.corpus.corpus import read_corpus
from w2v.corpus.scratch import Budget
from w2v.formats.model_file import write_model
from w2v.model import Model
from w2v.models.language.flags import NgramSettings
from w2v.models.language.ngram.arpa import write_arpa
from w2v.models.language.ngram.bands import Estimate, Ngrams
from w2v.models.language.ngram.table import NgramTable
from w2v.settings.training import default_path
from w2v.training.job import Job


def run_ngram(settings: NgramSettings, arguments: Sequence[str]) -> None:
    """Estimate a Kneser-Ney model, and write it as ARPA, and with `-save-model` as a native model too."""
    paths = settings.corpus_paths(arguments)

    def ngrams(order: int) -> Iterator[Ngrams]:
        for some in estimate.ngrams(order):
            if table:
                table.add(*some)
            yield some

    def write(stream: BinaryIO, _: Model) -> None:
        write_arpa(stream, words, sizes, ngrams, settings.workers)

    with Job[Model](settings, paths) as job:
        job.add(settings.output or default_path(paths[0], "arpa"), write)
        job.add(settings.save_model, write_model)  # Writing the ARPA file has filled its table.
        job.add(settings.save_vocab, lambda stream, _: corpus.vocabulary.write(stream))
        rare = max(settings.min_count, settings.thresholds[0] + 1)
        corpus = read_corpus(job.blocks, replace(settings, min_count=rare), unknown="map")
        words = [*corpus.vocabulary.words, SENTENCE_START]
        estimate = Estimate(corpus, settings.thresholds, Budget.of(settings))
        sizes = estimate.sizes.tolist()
        report.summary("Kept " + ", ".join(f"{size:,} {order}-grams" for order, size in enumerate(sizes, 1)))
        table = NgramTable(sizes, "-save-model") if settings.save_model else None
        job.write((table or NgramTable([], "")).model(words))
