"""Choosing what the flags leave open, and making the learner for the result."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from w2v import report
from w2v.corpus.segmentation import require_segmented
from w2v.errors import Error
from w2v.formats.fasttext.model import spellings_of, with_arrays
from w2v.model import Model
from w2v.models.classifier.bags import LOTS, BagCorpus
from w2v.models.classifier.calibration import TOLERATED_ERROR, Calibration, fitted, folds
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.network import Network
from w2v.models.classifier.quantizer import is_linear
from w2v.models.classifier.svm import Svm
from w2v.models.classifier.text import Dictionary, LabelledText, TrainingSet

Train = Callable[[Svm | Network], None]
"""Runs all epochs of a learner, with no log and no checkpoint."""

CHOSEN = ("iter", "alpha", "size", "loss", "word_ngrams", "minn", "maxn", "bucket", "dropout", "svm", "scaled")
"""The settings that can depend on the text."""
_RATE, _LINES_TO_SEE, _EPOCHS = 0.25, 300_000, (5, 10)
_MANY_LABELS_A_LINE = 1.1
_BUCKETS_FOR_AN_NGRAM, _BUCKET_FLOATS, _FEWEST_BUCKETS = 4, 1 << 26, 250_000
"""Buckets are several for each n-gram of the text, and fill 256 MB at most. Too few would mix the n-grams up."""
_MODEL_FLOATS, _SMALLEST_SIZE = 1 << 28, 100
_DROPOUT, _LONG_LINE, _TOKENS_OF_A_LABEL = 0.5, 40, 150_000
_SOME_NEW_WORDS, _MANY_NEW_WORDS = 0.05, 0.15
"""Where more tokens than this are new, as in a small or raw text, their character n-grams stand in for them."""
_SIZE_TO_SPARE_ONE, _LINES_TO_JUDGE = 16, 300
"""The fewest columns of which one can go to a calibration, and the fewest lines that can speak against a softmax."""


def chosen(settings: Supervised, data: TrainingSet) -> Supervised:
    """Return the settings with a value that suits the text for each flag that is not given."""

    def unless_given(**values: Any) -> Supervised:
        return replace(settings, **{name: value for name, value in values.items() if name not in settings.given})

    text, dictionary, labels = data.text, data.dictionary, data.dictionary.labels
    if not settings.maxn:
        try:
            require_segmented(text.table, settings)
        except Error:
            if not (settings.svm and settings.bucket) or "maxn" in settings.given:
                raise
            settings = unless_given(minn=1, maxn=max(3, settings.minn))
    if not settings.svm:
        return settings

    has_room_for_ngrams = settings.bucket and labels * _FEWEST_BUCKETS <= _BUCKET_FLOATS
    # The share of words that are seen once estimates that of new words in other lines (Good 1953).
    new_words = np.count_nonzero(text.table.counts == 1) / text.tokens
    if has_room_for_ngrams and new_words > _SOME_NEW_WORDS and not settings.maxn and "maxn" not in settings.given:
        settings = unless_given(minn=3 if new_words > _MANY_NEW_WORDS else 4, maxn=max(4, settings.minn))
    # Dropout takes away the few telling words of a short line, and the few lines of a rare label teach too little.
    length = text.tokens / text.lines
    label_tokens = length * float(np.median(dictionary.label_counts))
    settings = unless_given(
        alpha=_RATE,
        iter=int(np.clip(math.ceil(_LINES_TO_SEE / text.labelled_lines), *_EPOCHS)),
        loss="one-vs-all" if dictionary.label_counts.sum() > _MANY_LABELS_A_LINE * text.labelled_lines else "softmax",
        word_ngrams=2 if has_room_for_ngrams else 1,
        dropout=round(_DROPOUT * min(length / _LONG_LINE, 1) * min(label_tokens / _TOKENS_OF_A_LABEL, 1), 2),
    )
    if settings.loss in ("hs", "ns"):
        settings = unless_given(size=min(labels, _SMALLEST_SIZE))
    else:
        rows = dictionary.words + (_FEWEST_BUCKETS if settings.buckets else 0)
        settings = unless_given(size=min(labels, max(_MODEL_FLOATS // rows, _SMALLEST_SIZE)))
    wanted = _BUCKETS_FOR_AN_NGRAM * settings.ngrams_in(text.tokens, text.bytes)
    room = max(_BUCKET_FLOATS // settings.size, _FEWEST_BUCKETS)
    return unless_given(bucket=math.ceil(min(wanted, room, settings.bucket) / 1000) * 1000)


def new_learner(
    settings: Supervised, data: TrainingSet, train: Train, calibration: Calibration | None = None
) -> Svm | Network:
    """Return an untrained learner. An SVM without a `calibration` gets one from trial runs on part of the lines.

    The trials may speak against a softmax that is not given, and then the learner's settings have another loss.
    """
    if not settings.svm:
        return Network(settings, data)
    corpus = BagCorpus(settings, data)
    if calibration is None:
        settings, calibration = _calibrated(settings, corpus, train)
    learner = Svm(settings, corpus)
    learner.calibration = calibration
    return learner


def _calibrated(settings: Supervised, corpus: BagCorpus, train: Train) -> tuple[Supervised, Calibration]:
    """Return the settings with the loss whose probabilities come true, and its calibration.

    `one-vs-all` trains as a softmax does, so the same trials serve for both. It has more than a scale to calibrate
    with, but with learned outputs that takes a column.
    """
    labels, sigmoids, samples = corpus.data.dictionary.labels, replace(settings, loss="one-vs-all"), []
    is_free = settings.loss == "softmax" and "loss" not in settings.given and labels > 2
    may_change = is_free and settings.size >= min(labels, _SIZE_TO_SPARE_ONE) and corpus.lines >= _LINES_TO_JUDGE
    for lots in folds(LOTS, corpus.lines, labels):
        with corpus.without(lots) as held_out:
            if held_out and corpus.lines:
                train(trial := Svm(sigmoids if may_change else settings, corpus, lots))
                samples += trial.samples(held_out)
    fit = fitted(settings.loss, labels, samples)
    if may_change and fit.error > TOLERATED_ERROR:
        other = fitted(sigmoids.loss, labels, samples)
        settings, fit = (sigmoids, other) if other.error < fit.error else (settings, fit)
    if fit.error > 2 * TOLERATED_ERROR and len(fit.chances) >= _LINES_TO_JUDGE:
        may_help = settings.loss in ("softmax", "hs") and not may_change
        remedy = f"; {settings.spelled('loss')} ova does better" if may_help else ""
        report.warning(f"on held-out lines, the probabilities are off by {fit.error:.2f} on average{remedy}")
    return settings, fit.calibration


def retrained(model: Model, settings: Supervised, text: LabelledText, train: Train) -> Model:
    """Return a model after a cutoff, trained again with the rows that are left.

    Unless `settings` ask for fastText's training, a linear model starts afresh. Any other goes on from its rows.
    """
    names = ("size", "loss", "negative", "word_ngrams", "minn", "maxn", "bucket")
    settings = replace(
        settings, given=settings.given | {*names}, svm=settings.svm and is_linear(model), as_text=True,
        **{name: model.settings[name] for name in names},
    )  # fmt: skip
    label_counts = model.arrays["label_counts"]
    dictionary = Dictionary(spellings_of(model), np.append(model.counts, label_counts), len(label_counts))
    if not text.table.counts[text.table.ids_of_bytes(dictionary.spellings[dictionary.words :])].any():
        raise Error("no line of the text has a label that the model knows; give the text that it was trained on")
    data = TrainingSet(text, dictionary, kept_buckets=model.arrays["buckets"])
    learner = new_learner(chosen(settings, data), data, train)
    if isinstance(learner, Network):
        learner.fill(np.arange(len(model.arrays["inputs"])), model.arrays["inputs"], model.arrays["outputs"])
    train(learner)
    arrays = learner.model().arrays
    return with_arrays(model, inputs=arrays["inputs"], outputs=arrays["outputs"])
