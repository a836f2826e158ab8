"""`-autotune-validation`: a random search for the classifier's best flags, which stops when its time is up.

Each trial changes one or two flags of the best so far. The best model is kept, so none is trained twice.
"""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from w2v import report
from w2v.corpus.blocks import line_blocks
from w2v.errors import Error
from w2v.formats.fasttext.model import CENTROIDS, labels_of, spellings_of
from w2v.learner import Record
from w2v.model import Model
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.predictor import Predictor
from w2v.models.classifier.quantizer import strongest_first
from w2v.models.classifier.scores import Scores
from w2v.models.classifier.shrinking import Start, shrunk, train_plainly
from w2v.settings.fasttext import Quantizing
from w2v.system import machine

_SIZES = (16, 48, 100, 200)
"""Few, since each has its own kernel to compile."""
_CHARACTER_NGRAMS = ((0, 0), (2, 5), (3, 6), (1, 3))
_LONGEST_TRIAL = 0.2
"""The share of the whole time that a later trial is expected to take at most."""
_MEMORY_SHARE = 0.15
"""What one model may take: the best one, a trial and its predictor's copy are all held at once."""
_PROPOSALS = 1000
_NAMES = {
    "iter": "epoch",
    "alpha": "lr",
    "size": "dim",
    "word_ngrams": "wordNgrams",
    "minn": "minn",
    "maxn": "maxn",
    "bucket": "bucket",
}


class Autotune:
    """One search. `log` gets a record of each trial."""

    def __init__(self, flags: Supervised, start: Start, validation: list[bytes], log: Callable[[Record], None]) -> None:
        self._flags, self._start, self._validation, self._log = flags, start, validation, log
        self._random = np.random.default_rng(flags.seed)
        self._fixed = flags.given | ({"size"} if start.vectors else set())
        labels = start.dictionary.spellings[-start.dictionary.labels :]
        self._metric, self._level, label = flags.metric()
        if label is not None and label.encode() not in labels:
            raise Error(f"-autotune-metric names the label {label}, which the text does not have")
        self._label = None if label is None else labels.index(label.encode())
        if not any(label in block for block in validation for label in labels):
            raise Error(f"no line of {flags.autotune_validation} has a label of the training text")
        self._began = time.monotonic()

    def search(self, settings: Supervised) -> Model:
        """Return the best model found. The first trial has `settings`, and is finished however long it takes."""
        duration, best, best_score, best_seconds = self._flags.autotune_duration, None, -1.0, 0.0
        part_size = best_part_size = 2
        trial, tried, failure = settings, set[tuple[object, ...]](), None
        with report.meter("Searching", math.ceil(duration), "seconds") as meter:
            while True:
                tried.add((trial, part_size))
                began = time.monotonic()
                try:
                    with report.muted():
                        model, score = self._try(trial, part_size, must_finish=best is None)
                except Error as error:  # It diverged, or is too large for the memory or for -autotune-modelsize.
                    model, score, failure = None, -1.0, failure or error
                seconds = time.monotonic() - began
                self._log(
                    {
                        "trial": len(tried),
                        **_as_flags(trial),
                        "score": score if model else None,
                        "seconds": round(seconds, 3),
                    }
                )
                if model and score > best_score:
                    best, best_score, best_seconds, settings, best_part_size = model, score, seconds, trial, part_size
                del model
                meter.update(
                    min(int(self._elapsed()), math.ceil(duration)), f"{len(tried)} trials, best {best_score:.4f}"
                )
                if not (proposal := self._propose(settings, best_part_size, best_seconds, tried)):
                    break
                trial, part_size = proposal
        if not best:
            raise Error(f"no trial of autotune gave a model: {failure}")
        found = " ".join(
            f"-{name} {value:g}" if name == "lr" else f"-{name} {value}" for name, value in _as_flags(settings).items()
        )
        steps = ", with larger steps for longer lines" if settings.scaled else ""
        report.summary(
            f"The best of {len(tried):,} trials has {self._flags.autotune_metric} {best_score:.4f}: {found}{steps}"
        )
        return best

    def _elapsed(self) -> float:
        return time.monotonic() - self._began

    def _try(self, settings: Supervised, part_size: int, must_finish: bool) -> tuple[Model | None, float]:
        """Return a trial's model and its score, or no model if the time ran out."""
        learner = self._start.learner(settings, None if must_finish else int(_MEMORY_SHARE * machine.memory_bytes()))
        if not train_plainly(learner, lambda: must_finish or self._elapsed() < self._flags.autotune_duration):
            return None, -1.0
        model = learner.model()
        if max_bytes := self._flags.max_bytes():
            model = self._within(max_bytes, model, settings, part_size)
        predictor, k = Predictor(model), self._flags.autotune_predictions
        blocks = line_blocks(self._validation, predictor.block_bytes(k))
        scores = Scores(predictor, blocks, k, 0, settings.workers, curves=self._metric != "f1")
        if self._metric == "f1":
            return model, float(np.nan_to_num(scores.f1(self._label)))
        at_level = scores.precision_at_recall if self._metric == "precisionAtRecall" else scores.recall_at_precision
        return model, at_level(self._level, self._label)

    def _within(self, max_bytes: int, model: Model, settings: Supervised, part_size: int) -> Model:
        """Return the model quantized, with as many rows as fit into a file of `max_bytes`."""
        labels, size = labels_of(model), settings.size
        qout, codebook = len(labels) >= CENTROIDS, 4 * CENTROIDS * (size + 1) + 64
        outputs = len(labels) * (-(-size // 2) + 1) + codebook if qout else 4 * size * len(labels)
        left = max_bytes - 200 - codebook - outputs - sum(len(label) + 10 for label in labels)
        # A kept word also has its entry in the dictionary, and a kept bucket one in the index.
        spellings, rows = spellings_of(model)[: len(model.words)], model.unread("inputs").shape[0]
        costs = np.append([len(word) + 10 for word in spellings], np.full(rows - len(spellings), 8))
        cutoff = np.searchsorted(np.cumsum(costs[strongest_first(model)] + -(-size // part_size) + 1), left, "right")
        if cutoff < min(rows, 2):
            raise Error(f"-autotune-modelsize {self._flags.autotune_modelsize} is too small for these labels; raise it")
        flags = Quantizing(cutoff=int(cutoff), qnorm=True, qout=qout, dsub=part_size)
        return shrunk(
            model, flags, replace(settings, iter=5, alpha=0.05, scaled=False), self._start.text, always_cut=True
        )

    def _propose(
        self, best: Supervised, part_size: int, seconds: float, tried: set[tuple[object, ...]]
    ) -> tuple[Supervised, int] | None:
        """Return a new trial near the best one that there is time for, or None."""
        duration = self._flags.autotune_duration
        for _ in range(_PROPOSALS):
            moves = [move for move in self._moves(best) if not self._fixed & move.keys()]
            moves += [{"part_size": self._pick((2, 4, 8, 16))}] if self._flags.autotune_modelsize else []
            chosen = self._random.permutation(len(moves))[: self._random.integers(1, 3)]
            changes = {name: value for number in chosen for name, value in moves[number].items()}
            size, trial = changes.pop("part_size", part_size), replace(best, **changes)
            expected = seconds * _work(trial) / _work(best)
            is_usable = trial.bucket or not (trial.maxn or trial.word_ngrams > 1)
            fits = expected <= min(max(_LONGEST_TRIAL * duration, seconds), duration - self._elapsed())
            if is_usable and fits and (trial, size) not in tried:
                return trial, size
        return None

    def _moves(self, best: Supervised) -> list[dict[str, Any]]:
        """Return one random change of each kind."""
        minn, maxn = self._pick(_CHARACTER_NGRAMS)
        return [
            {"iter": int(np.clip(round(best.iter * 2 ** self._random.normal(0, 1)), 1, 100))},
            {"alpha": float(f"{np.clip(best.alpha * 2 ** self._random.normal(0, 1.2), 0.01, 5):.2g}")},
            {"word_ngrams": int(np.clip(best.word_ngrams + self._pick((-1, 1)), 1, 5))},
            {"minn": minn, "maxn": maxn},
            {"size": self._pick(_SIZES)},
            *([{"bucket": self._pick((100_000, 500_000, 2_000_000))}] if best.buckets else []),
        ]

    def _pick(self, choices: tuple[Any, ...]) -> Any:
        return choices[self._random.integers(len(choices))]


def _work(settings: Supervised) -> float:
    """Return a rough measure of a trial's time."""
    return settings.iter * (settings.size + 20) * (2 + settings.word_ngrams + 4 * bool(settings.maxn))


def _as_flags(settings: Supervised) -> dict[str, Any]:
    return {name: getattr(settings, ours) for ours, name in _NAMES.items()}
