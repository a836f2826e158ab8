"""An LDA run from start to end: read, sample, measure, write."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.corpus.corpus import Corpus, encode, scan, summarize
from w2v.corpus.vocabulary import Vocabulary, frequent_words, read_vocabulary
from w2v.errors import Error
from w2v.learner import Record, TrainStats, named_arrays
from w2v.model import Model
from w2v.models.lda.flags import LdaSettings
from w2v.models.lda.learner import Lda
from w2v.models.lda.statistics import coherence
from w2v.models.lda.topics import top_rows
from w2v.text.word_lists import read_stop_words
from w2v.training.job import VectorJob
from w2v.training.loop import Loop, Monitor

_SWEEPS_BETWEEN_FITS, _SWEEPS_BETWEEN_SUMMARIES = 10, 50
_TOP_WORDS = 10
_CROWDED = 0.3
"""A word that is among the top words of this share of the topics tells nothing about any."""


def train_lda(settings: LdaSettings, job: VectorJob) -> Model:
    """Train LDA on the job's text, and write the job's results."""
    loop = Loop(settings, job)
    corpus = _read(settings, job)
    words, counts = corpus.vocabulary.words, corpus.vocabulary.counts
    learner = Lda(settings, corpus)
    job.require_disk_space(settings, len(words) - 1)

    def snapshot(**more: NDArray[Any]) -> Model:
        # With the roots of p(topic | word), a cosine is the Bhattacharyya coefficient of two words' topics.
        table = learner.word_topics()
        vectors = np.sqrt(table / np.maximum(table.sum(axis=1, keepdims=True), 1).astype(np.float32), dtype=np.float32)
        arrays = {"vectors": vectors, "word_topics": table, "alpha": learner.alpha, "eta": learner.eta}
        return Model(words, counts, settings.stored(), arrays | more)

    def to_resume() -> Model:
        return snapshot(**(named_arrays(learner.parameters) if settings.checkpoint else {}))

    loop.run(learner, corpus, to_resume, monitor=_Sweeps(learner, bool(settings.log or job.on_epoch)))
    model = snapshot()
    top = top_rows(model.arrays["word_topics"], _TOP_WORDS)
    scores = coherence(learner.chunking.in_order(), top, len(words))
    report.summary(f"The topics' mean coherence (NPMI) is {scores.mean():.4f}")
    _warn_of_stop_words(top, words)
    return job.write(replace(model, arrays={**model.arrays, "coherence": scores}))


def _read(settings: LdaSettings, job: VectorJob) -> Corpus:
    """Read the documents without the words of `-skip-top` and `-stop-words`, and refuse a text of one line."""
    stop_words = {word.casefold() for word in read_stop_words(settings.stop_words)} if settings.stop_words else set()
    unlimited = replace(settings, max_vocab=None)
    given = read_vocabulary(settings.read_vocab, unlimited) if settings.read_vocab else None
    table, text = scan(job.blocks, settings, keep_lines=True)
    found = given or frequent_words(table, unlimited)
    rows = [row for row in range(1 + settings.skip_top, len(found)) if found.words[row].casefold() not in stop_words]
    rows = [0, *rows[: settings.max_vocab]]
    corpus = encode(table, text, Vocabulary([found.words[row] for row in rows], found.counts[rows]))
    if np.count_nonzero(corpus.counts[1:]) < 2:
        raise Error("fewer than two words are left to make topics of; lower -min-count or -skip-top, or use more text")
    if corpus.longest_sentence == corpus.words or len(corpus.line_offsets or ()) <= 2:
        raise Error("the corpus is one line, and to LDA a line is a document; put each document on a line of its own")
    summarize(corpus, table)
    return corpus


class _Sweeps(Monitor):
    """Measures the likelihood, after every sweep if someone is `watching`, and learns the priors at intervals."""

    def __init__(self, learner: Lda, watching: bool) -> None:
        self._learner, self._watching, self._text = learner, watching, ""

    def progress_text(self, rate: float, stats: TrainStats) -> str:
        return self._text

    def measure(self, record: Record) -> Record:
        learner, sweep = self._learner, record["epoch"]
        likelihood = None
        if self._watching or not sweep % _SWEEPS_BETWEEN_FITS or sweep == learner.epochs:
            self._tallies = learner.tallies()
            likelihood = round(learner.log_likelihood(*self._tallies), 6)
            self._text = f"log-likelihood {likelihood:.4f}"
        priors = {"alpha": float(f"{learner.alpha.mean():.6g}"), "eta": float(f"{learner.eta.item():.6g}")}
        return {**record, "loss": likelihood and -likelihood, **priors, "log_likelihood": likelihood}

    def adapt(self, record: Record) -> bool:
        if not record["epoch"] % _SWEEPS_BETWEEN_FITS and record["epoch"] > _SWEEPS_BETWEEN_FITS:
            self._learner.fit_priors(*self._tallies)
        return True

    def summary(self, record: Record, epochs: int, words_per_second: float) -> str | None:
        if record["epoch"] % _SWEEPS_BETWEEN_SUMMARIES and record["epoch"] < epochs:
            return None
        return f"Sweep {record['epoch']}/{epochs}: {self._text}, {words_per_second / 1e6:.2f}M words/s"


def _warn_of_stop_words(top: NDArray[Any], words: list[str]) -> None:
    topics = np.bincount(top.ravel())
    crowding = [row for row in np.argsort(-topics, kind="stable") if topics[row] > max(_CROWDED * len(top), 1)]
    if len(crowding) >= 3 and len(words) > 20 * _TOP_WORDS:
        listed = ", ".join(words[row] for row in crowding[:3])
        report.warning(f"words such as {listed} lead many topics; leave them out with -skip-top 100 or -stop-words")
