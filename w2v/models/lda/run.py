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
from w2v.models.lda.coherence import coherence
from w2v.models.lda.common_words import CANDIDATES, find_common
from w2v.models.lda.flags import LdaSettings
from w2v.models.lda.learner import SWEEPS_BETWEEN_FITS, Lda
from w2v.models.lda.topics import top_rows
from w2v.text.word_lists import read_stop_words
from w2v.training.job import VectorJob
from w2v.training.loop import Loop, Monitor

_SWEEPS_BETWEEN_SUMMARIES = 50
_TOP_WORDS = 10
_NAMED_WORDS = 8


def train_lda(settings: LdaSettings, job: VectorJob) -> Model:
    """Train LDA on the job's text, and write the job's results."""
    loop = Loop(settings, job, chosen_later=["skip_top"])
    if settings.skip_top is None:  # A checkpoint from when the default was 0 keeps that value.
        settings = replace(settings, skip_top=loop.resumed("skip_top"))
    loop.require_settings(settings)
    corpus = _read(settings, job)
    words, counts = corpus.vocabulary.words, corpus.vocabulary.counts
    learner = Lda(settings, corpus, watched=bool(settings.log or job.on_epoch))
    job.callback(learner.close)
    job.require_disk_space(settings, len(words) - 1)

    def snapshot(**more: NDArray[Any]) -> Model:
        # With the roots of p(topic | word), a cosine is the Bhattacharyya coefficient of two words' topics.
        table = learner.word_topics()
        vectors = np.sqrt(table / np.maximum(table.sum(axis=1, keepdims=True), 1).astype(np.float32), dtype=np.float32)
        arrays = {"vectors": vectors, "word_topics": table, "alpha": learner.alpha, "eta": learner.eta}
        return Model(words, counts, settings.stored(), arrays | more)

    def to_resume() -> Model:
        return snapshot(**(named_arrays(learner.parameters) if settings.checkpoint else {}))

    loop.run(learner, corpus, to_resume, monitor=_Sweeps(learner))
    model = snapshot()
    scores = coherence(learner.chunking.in_order(), top_rows(model.arrays["word_topics"], _TOP_WORDS), len(words))
    if len(scored := scores[~np.isnan(scores)]):
        others = len(scores) - len(scored)
        without = f", without the {others:,} that hold fewer than two words" if others else ""
        report.summary(f"The topics' mean coherence (NPMI) is {scored.mean():.4f}{without}")
    return job.write(replace(model, arrays={**model.arrays, "coherence": np.nan_to_num(scores)}))


def _read(settings: LdaSettings, job: VectorJob) -> Corpus:
    """Read the documents without the common words and those of `-stop-words`, and refuse a text of one line."""
    stop_words = {word.casefold() for word in read_stop_words(settings.stop_words)} if settings.stop_words else set()
    unlimited = replace(settings, max_vocab=None)
    given = read_vocabulary(settings.read_vocab, unlimited) if settings.read_vocab else None
    table, text = scan(job.blocks, settings, keep_lines=True)
    found = given or frequent_words(table, unlimited)
    first = 1 + (settings.skip_top or 0)
    rows = [row for row in range(first, len(found)) if found.words[row].casefold() not in stop_words]
    if settings.skip_top is None and rows:
        common = find_common(text.tokens, table.ids([found.words[row] for row in rows[:CANDIDATES]])).tolist()
        if 0 < len(common) < len(rows) / 2:  # Otherwise these words are what the documents are made of.
            named = ", ".join(found.words[rows[at]] for at in common[:_NAMED_WORDS])
            report.summary(
                f"Left out {len(common):,} word{'s' * (len(common) > 1)} found in too many documents to tell them "
                f"apart: {named}{', ...' * (len(common) > _NAMED_WORDS)} (-skip-top 0 keeps them)"
            )
            rows = np.delete(rows, common).tolist()
    rows = [0, *rows[: settings.max_vocab]]
    corpus = encode(table, text, Vocabulary([found.words[row] for row in rows], found.counts[rows]))
    if np.count_nonzero(corpus.counts[1:]) < 2:
        lower = ["min_count"] * (settings.min_count > 1) + ["skip_top"] * bool(settings.skip_top)
        remedies = filter(None, [settings.remedy(lower, ["max_vocab"] * (settings.max_vocab == 1)), "use more text"])
        raise Error(f"fewer than two words are left to make topics of; {', or '.join(remedies)}")
    if corpus.longest_sentence == corpus.words or len(corpus.line_offsets or ()) <= 2:
        raise Error("the corpus is one line, and to LDA a line is a document; put each document on a line of its own")
    summarize(corpus, table)
    return corpus


class _Sweeps(Monitor):
    """Measures the likelihood and learns the priors, both at intervals."""

    def __init__(self, learner: Lda) -> None:
        self._learner, self._text = learner, ""

    def progress_text(self, rate: float, stats: TrainStats) -> str:
        return self._text

    def measure(self, record: Record) -> Record:
        learner, likelihood = self._learner, None
        if learner.is_measured(record["epoch"] * learner.sweeps_in_epoch):
            self._tallies = learner.tallies()
            likelihood = round(learner.log_likelihood(*self._tallies), 6)
            self._text = f"log-likelihood {likelihood:.4f}"
        priors = {"alpha": float(f"{learner.alpha.mean():.6g}"), "eta": float(f"{learner.eta.item():.6g}")}
        return {**record, "loss": likelihood and -likelihood, **priors, "log_likelihood": likelihood}

    def adapt(self, record: Record) -> bool:
        sweeps = record["epoch"] * self._learner.sweeps_in_epoch
        if not sweeps % SWEEPS_BETWEEN_FITS and sweeps > SWEEPS_BETWEEN_FITS:
            self._learner.fit_priors(*self._tallies)
        return True

    def summary(self, record: Record, epochs: int, words_per_second: float) -> str | None:
        sweeps, last = (each * self._learner.sweeps_in_epoch for each in (record["epoch"], epochs))
        if sweeps % _SWEEPS_BETWEEN_SUMMARIES and sweeps < last:
            return None
        return f"Sweep {sweeps}/{last}: {self._text}, {words_per_second / 1e6:.2f}M words/s"
