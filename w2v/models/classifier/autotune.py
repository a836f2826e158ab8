"""`-autotune-validation`: a search for the classifier's best flags, which stops when its time is up.

The first trial is the model that the flags give without autotune. Each later one changes the best so far: first in one
way at a time, the cheap and likely ways before the others, and then in random pairs of ways. The best model is kept, so
none is trained twice, and a signal can end the search without losing it.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from w2v import report
from w2v.corpus.blocks import line_blocks
from w2v.errors import Error
from w2v.formats.fasttext.model import CENTROIDS, spellings_of
from w2v.learner import Record
from w2v.model import Model
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.network import Network
from w2v.models.classifier.predictor import Predictor
from w2v.models.classifier.quantizer import is_linear, pruned, quantized, strongest_first
from w2v.models.classifier.recipe import Train, chosen, new_learner, retrained
from w2v.models.classifier.scores import Scores
from w2v.models.classifier.svm import Svm
from w2v.models.classifier.text import TrainingSet
from w2v.settings.fasttext import Quantizing
from w2v.system import machine

Changes = dict[str, Any]
"""New values for some settings, and perhaps for `dsub` of the quantizer."""

_LONGEST_TRIAL = 0.2
"""The share of the whole time that a later trial is expected to take at most."""
_MEMORY_SHARE = 0.15
"""What one model may take: the best one, a trial and its predictor's copy are all held at once."""
_RANDOM_PROPOSALS = 500
_NETWORK: Changes = {"svm": False, "alpha": 0.5, "iter": 25, "size": 100, "dropout": 0.0}


class _Trial(NamedTuple):
    changes: Changes
    settings: Supervised
    model: Model | None = None
    score: float = -1.0
    seconds: float = 0.0

    @property
    def key(self) -> tuple[object, ...]:
        """What tells it from other trials."""
        return *self.settings.searched().values(), self.changes.get("dsub", 2)


class Autotune:
    """One search. `train` runs a learner and calls a function after each epoch. `log` gets a record of each trial."""

    def __init__(
        self,
        settings: Supervised,
        data: TrainingSet,
        validation: list[bytes],
        train: Callable[[Svm | Network, Callable[[], None]], None],
        log: Callable[[Record], None],
        appendix_bytes: int = 0,
    ) -> None:
        """Refuse at once what would make every trial fail. The model's file will end in `appendix_bytes` of w2v's."""
        self._appendix_bytes = appendix_bytes
        self._flags, self._data, self._validation, self._train, self._log = settings, data, validation, train, log
        self._labels = data.dictionary.spellings[data.dictionary.words :]
        self._metric, self._level, label = settings.metric()
        if label is not None and label.encode() not in self._labels:
            raise Error(f"-autotune-metric names the label {label}, which the text does not have")
        self._label = None if label is None else self._labels.index(label.encode())
        if not any(each in block for block in validation for each in self._labels):
            raise Error(f"no line of {settings.autotune_validation} has a label of the training text")
        self._best, self._tried = self._first_trial(), set[object]()
        self._began = time.monotonic()

    def run(self) -> tuple[Model, KeyboardInterrupt | None]:
        """Return the best model, and the signal that ended the search early, if one did.

        The first trial is finished however long it takes.
        """
        seconds, interruption, trials = math.ceil(self._flags.autotune_duration), None, 0
        try:
            with report.meter("Searching", seconds, "seconds") as meter:
                for trial in self._proposals():
                    trial, trials = self._run_trial(trial), trials + 1
                    self._best = trial if trial.score > self._best.score else self._best
                    score = trial.score if trial.model else None
                    self._log({"trial": trials, **trial.settings.searched(), "score": score, "seconds": trial.seconds})
                    meter.update(min(int(self._elapsed()), seconds), f"{trials} trials, best {self._best.score:.4f}")
        except KeyboardInterrupt as signal:
            if not self._best.model:
                raise
            interruption = signal
        best, metric = self._best, self._flags.autotune_metric
        assert best.model, "the first trial gives a model or raises an error"
        report.summary(f"The best of {trials:,} trials has {metric} {best.score:.4f}: {best.settings.described()}")
        return best.model, interruption

    def _elapsed(self) -> float:
        return time.monotonic() - self._began

    def _with(self, changes: Changes) -> _Trial:
        values = {name: value for name, value in changes.items() if name != "dsub"}
        return _Trial(changes, chosen(replace(self._flags, given=self._flags.given | {*values}, **values), self._data))

    def _first_trial(self) -> _Trial:
        """Return the trial without changes, or with fewer dimensions if `-autotune-modelsize` needs that."""
        trial, max_bytes = self._with({}), self._flags.max_bytes()
        if max_bytes is None:
            return trial
        # The codebooks, which grow with the size of a row, may take half of the room.
        while trial.settings.size > 2 and 2 * self._fixed_bytes(trial.settings.size) > max_bytes + self._appendix_bytes:
            if "size" in self._flags.given:
                break
            trial = self._with({"size": max(trial.settings.size // 2, 2)})
        if (least := self._fixed_bytes(trial.settings.size) + 10 * (trial.settings.size + 30)) > max_bytes:
            size = self._flags.autotune_modelsize
            raise Error(f"-autotune-modelsize {size} is too small for these labels; pass at least {least // 1000 + 1}K")
        return trial

    def _proposals(self) -> Iterator[_Trial]:
        """Yield trials near the best one at the time, until none is left that is new and that there is time for."""
        random, move, failures = np.random.default_rng(self._flags.seed), 0, 0
        self._tried.add(self._best.key)
        yield self._best
        while failures < _RANDOM_PROPOSALS and self._elapsed() < self._flags.autotune_duration:
            moves = _moves(self._best.settings)
            picks = [move % len(moves)] if failures < len(moves) else random.integers(len(moves), size=2)
            changes = {name: value for pick in picks for name, value in moves[pick].items()}
            move, failures = move + 1, failures + 1
            if self._flags.given & changes.keys() or (
                not self._flags.bucket and changes.keys() & {"word_ngrams", "maxn"}
            ):
                continue
            trial = self._with(self._best.changes | changes)
            if trial.key not in self._tried and self._fits(trial.settings):
                self._tried.add(trial.key)
                failures = 0
                yield trial

    def _fits(self, settings: Supervised) -> bool:
        """Return whether a trial is likely to fit into the time and the memory."""
        duration, best = self._flags.autotune_duration, self._best
        seconds = best.seconds * self._work(settings) / self._work(best.settings)
        limit = min(max(_LONGEST_TRIAL * duration, best.seconds), duration - self._elapsed())
        size, best_size = (
            4 * each.size * (self._data.dictionary.words + each.buckets) for each in (settings, best.settings)
        )
        return seconds <= limit and size <= max(_MEMORY_SHARE * machine.memory_bytes(), best_size)

    def _work(self, settings: Supervised) -> float:
        """Return a rough measure of a trial's time."""
        text = self._data.text
        return (settings.iter + 5) * (settings.size + 20) * (text.tokens + settings.ngrams_in(text.tokens, text.bytes))

    def _run_trial(self, trial: _Trial) -> _Trial:
        """Return the trial with its results. One after the first has no model if it fails or the time runs out."""
        began, is_first = time.monotonic(), not self._best.model

        def check_time() -> None:
            if not is_first and self._elapsed() > self._flags.autotune_duration:
                raise Error("the time is up")

        def train(learner: Svm | Network) -> None:
            self._train(learner, check_time)

        try:
            with report.muted():
                train(learner := new_learner(trial.settings, self._data, train))
                model, trial = learner.model(), trial._replace(settings=learner.settings)
                if max_bytes := self._flags.max_bytes():
                    model = self._within(max_bytes, model, trial, train)
            with nullcontext() if is_first else report.muted():  # One warning about the validation file is enough.
                trial = trial._replace(model=model, score=self._score(model))
        except Error:
            if is_first:
                raise
        return trial._replace(seconds=round(time.monotonic() - began, 3))

    def _score(self, model: Model) -> float:
        predictor, k = Predictor(model), self._flags.autotune_predictions
        blocks = line_blocks(self._validation, predictor.block_bytes(k))
        scores = Scores(predictor, blocks, k, 0, self._flags.workers, curves=self._metric != "f1")
        if self._metric == "f1":
            return float(np.nan_to_num(scores.f1(self._label)))
        at_level = scores.precision_at_recall if self._metric == "precisionAtRecall" else scores.recall_at_precision
        return at_level(self._level, self._label)

    def _fixed_bytes(self, size: int) -> int:
        """Return the bytes of a quantized file without its input rows."""
        labels, codebook = len(self._labels), 4 * CENTROIDS * (size + 1) + 64
        outputs = labels * (-(-size // 2) + 1) + codebook if labels >= CENTROIDS else 4 * size * labels
        return 200 + self._appendix_bytes + codebook + outputs + sum(len(label) + 10 for label in self._labels)

    def _within(self, max_bytes: int, model: Model, trial: _Trial, train: Train) -> Model:
        """Return the model quantized, with as many rows as fit into a file of `max_bytes`."""
        settings, dsub = trial.settings, trial.changes.get("dsub", 2)
        # A kept word also has its entry in the dictionary, and a kept bucket one in the index.
        spellings, rows = spellings_of(model)[: len(model.words)], model.unread("inputs").shape[0]
        costs = np.append([len(word) + 10 for word in spellings], np.full(rows - len(spellings), 8))
        totals = np.cumsum(costs[strongest_first(model)] + -(-settings.size // dsub) + 1)
        cutoff = int(np.searchsorted(totals, max_bytes - self._fixed_bytes(settings.size), "right"))
        if cutoff < min(rows, 2):
            raise Error(f"-autotune-modelsize {self._flags.autotune_modelsize} is too small for these words; raise it")
        gently = replace(settings, iter=5, alpha=0.05)
        model = pruned(model, cutoff)
        model = retrained(model, settings if settings.svm and is_linear(model) else gently, self._data.text, train)
        flags = Quantizing(qnorm=True, qout=len(self._labels) >= CENTROIDS, dsub=dsub)
        return quantized(model, flags, settings.workers, settings.seed)


def _moves(best: Supervised) -> list[Changes]:
    """Return the ways to change some settings, the cheap and likely ones first."""
    moves: list[Changes] = [{"dsub": dsub} for dsub in (4, 8, 2) if best.autotune_modelsize]
    moves += [{"word_ngrams": length} for length in (1, 2)]
    moves += [{"dropout": share} for share in (0.0, 0.25, 0.5, 0.7) if best.svm]
    moves += [{"alpha": rate} for rate in (best.alpha / 2, best.alpha * 2) if 0.01 < rate <= (0.5 if best.svm else 5)]
    moves += [{"iter": min(2 * best.iter, 100)}, {"word_ngrams": min(best.word_ngrams + 1, 5)}]
    moves += [{"iter": max(best.iter // 2, 1)}]
    moves += [{"minn": minn, "maxn": maxn} for minn, maxn in ((1, 3), (2, 5), (3, 6))]
    moves += [{"bucket": min(max(2 * best.bucket, 100_000), 4_000_000)}] if best.buckets else []
    # The network has few sizes, since each has its own kernel to compile.
    return moves + ([_NETWORK] if best.svm else [{"size": size} for size in (16, 48, 100, 200)])
