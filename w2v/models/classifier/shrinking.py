"""The short runs of a classifier that quantizing and autotune need. They have no log and no checkpoint."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.engines.threads import Threads
from w2v.errors import Error
from w2v.formats.fasttext.model import spellings_of, with_arrays
from w2v.learner import Progress
from w2v.model import Model
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.learner import Classifier
from w2v.models.classifier.quantizer import pruned, quantized
from w2v.models.classifier.text import Dictionary, LabelledText
from w2v.settings.fasttext import Quantizing


class Start(NamedTuple):
    """What every run on one text starts from."""

    text: LabelledText
    dictionary: Dictionary
    vectors: Model | None
    """Those of `-pretrainedVectors`."""

    def learner(self, settings: Supervised, max_bytes: int | None = None) -> Classifier:
        """Return an untrained learner, or refuse one whose matrices exceed `max_bytes`."""
        learner = Classifier(settings, self.text, self.dictionary, None, max_bytes)
        if self.vectors:
            rows = {spelling: row for row, spelling in enumerate(self.dictionary.spellings)}
            learner.fill(np.array([rows[word] for word in spellings_of(self.vectors)], np.int64), self.vectors.vectors)
        return learner


def train_plainly(learner: Classifier, keep_going: Callable[[], bool] = lambda: True) -> bool:
    """Train all epochs, and return True, unless `keep_going` says no before that."""
    engine = Threads(learner, min(learner.settings.workers, learner.max_workers))
    with report.meter("Training", learner.epochs * learner.words) as meter:
        for epoch in range(learner.epochs):
            if not keep_going():
                return False
            engine.run(progress := Progress(epoch), keep_going)
            learner.check(progress.stats)
            if progress.chunk_index < learner.chunks:
                return False
            if not progress.stats.predictions:
                raise Error(
                    "no line of the text has a label that the model knows; give the text that it was trained on"
                )
            meter.update((epoch + 1) * learner.words)
    return True


def shrunk(
    model: Model, flags: Quantizing, settings: Supervised, text: LabelledText | None, always_cut: bool = False
) -> Model:
    """Return a model cut off and quantized. After a cutoff it is trained on `text`, at the rate of `settings`."""
    if always_cut or 0 < flags.cutoff < len(model.words) + model.settings["bucket"]:
        model = pruned(model, flags.cutoff)
        if text:
            names = ("size", "loss", "negative", "word_ngrams", "minn", "maxn", "bucket")
            settings = replace(settings, **{name: model.settings[name] for name in names})
            labels = model.arrays["label_counts"]
            dictionary = Dictionary(spellings_of(model), np.append(model.counts, labels), len(labels))
            learner = Classifier(settings, text, dictionary, model.arrays["buckets"])
            learner.fill(np.arange(len(model.arrays["inputs"])), model.arrays["inputs"], model.arrays["outputs"])
            train_plainly(learner)
            trained = learner.model()
            model = with_arrays(model, inputs=trained.arrays["inputs"], outputs=trained.arrays["outputs"])
    return quantized(model, flags, settings.workers, settings.seed)
