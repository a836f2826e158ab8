"""The run of an n-gram language model from start to end: read, count, smooth, write."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import BinaryIO

from w2v import report
from w2v.corpus.corpus import read_corpus
from w2v.formats.model_file import write_model
from w2v.models.language.flags import NgramSettings
from w2v.models.language.ngram.arpa import write_arpa
from w2v.models.language.ngram.estimate import Estimate
from w2v.settings.suffixes import format_for
from w2v.settings.training import default_path
from w2v.training.job import Job


def run_ngram(settings: NgramSettings, paths: Sequence[str]) -> None:
    """Run `w2v lm`, whose ARPA file has a default name."""
    settings = replace(settings, output=settings.output or default_path(paths[0], "arpa"))
    with Job[Estimate](settings, paths) as job:
        train_ngram(settings, job, scores=False)


def train_ngram(settings: NgramSettings, job: Job[Estimate], scores: bool = True) -> Estimate:
    """Estimate a Kneser-Ney model, and write the files that the flags name.

    With `scores`, the estimate also builds the lookup table that scoring text needs.
    """
    writers: dict[str, Callable[[BinaryIO, Estimate], None]] = {
        "arpa": write_arpa,
        "native": lambda stream, estimate: write_model(stream, estimate.model()),
        "text": lambda stream, estimate: estimate.vocabulary.write(stream),
    }
    output_format = format_for(settings.output or "", "arpa", "native")
    for path, format in (
        (settings.output, output_format),
        (settings.save_model, "native"),
        (settings.save_vocab, "text"),
    ):
        job.add(path, writers[format], format=format)
    needs_table = scores or output_format == "native" or bool(settings.save_model)
    min_count = max(settings.min_count, settings.thresholds[0] + 1)
    corpus = read_corpus(job.blocks, replace(settings, min_count=min_count), unknown="map")
    estimate = Estimate(corpus, settings.thresholds, settings, needs_table)
    estimate.remembered = job.remembered
    report.summary("Kept " + ", ".join(f"{size:,} {order}-grams" for order, size in enumerate(estimate.sizes, 1)))
    return job.write(estimate)
