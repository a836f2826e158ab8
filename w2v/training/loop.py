"""The one training loop: epochs, progress, the log, checkpoints and signals."""

import json
import time
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO, NamedTuple

from w2v import report
from w2v.corpus.corpus import Corpus
from w2v.engines.engine import Engine, Progress
from w2v.engines.threads import Threads
from w2v.formats.model import Model
from w2v.models.learner import Learner, Tally
from w2v.settings.results import Epochs
from w2v.signals import deferred_signals
from w2v.training.checkpoint import Checkpoint, Position
from w2v.training.job import Job


class Trainee(NamedTuple):
    """A model as the loop sees it."""

    learner: Learner
    corpus: Corpus
    weights: Model
    """Its arrays are the very ones that the learner changes, so that a checkpoint can be copied into them."""
    snapshot: Callable[[], Model]
    """The same with finished `vectors`."""
    validator: Learner | None = None
    fingerprints: Mapping[str, str] = {}
    """Of the inputs besides the corpus, which a checkpoint has to agree with too."""


class Loop:
    """Made before the corpus is read, so that a wrong `-log` or `-checkpoint` is refused at once."""

    def __init__(self, settings: Epochs, stored: Mapping[str, Any], job: Job) -> None:
        self._settings, self._job = settings, job
        self._log = job.outputs.add(settings.log, live=True) if settings.log else None
        if self._log:
            job.outputs.lock(self._log)
        self._log_stream: BinaryIO | None = None
        self._checkpoint = Checkpoint(job, settings.checkpoint, stored) if settings.checkpoint else None
        self._position = Position()
        self._engine: Engine | None = None
        self._fingerprints: dict[str, str] = {}
        self._saved_at = time.monotonic()
        self._saved_place: tuple[int, int] | None = None
        job.callback(self._close_engine)

    def run(self, trainee: Trainee, start_engine: Callable[[], Engine]) -> None:
        learner, epochs = trainee.learner, self._settings.iter
        if self._checkpoint:
            self._resume(self._checkpoint, trainee)
        engine = self._engine = start_engine()
        validate = _validation(trainee.validator, self._settings.workers, engine) if trainee.validator else dict
        position = self._position
        with report.meter("Training", epochs * learner.words, learner.unit) as meter:
            while position.epoch < epochs:
                # A signal waits for the chunks in hand, so the position always tells what the weights have seen.
                with deferred_signals() as signals:
                    self._advance(engine, learner, meter, signals)
                    # Saved before the signal is delivered, since a Python caller may have no handler for it.
                    if signals or self._checkpoint_is_due():
                        self._save(trainee)
                if position.place == learner.chunks:
                    self._end_epoch(learner, validate())
        engine.settle()
        if not any(record["loss"] is not None for record in position.history):
            report.warning("subsampling left no pair of words, so nothing was learned; pass -sample 0 or use more text")

    def skip(self, model: Model) -> None:
        """Train nothing. A checkpoint is then another text's, and is refused so that it is not removed."""
        if self._checkpoint:
            self._checkpoint.resume(model, {})

    def _close_engine(self) -> None:
        """End the threads of an engine that keeps some. Saving on a signal needs them, so this waits for the job."""
        if close := getattr(self._engine, "close", None):
            close()

    def _resume(self, checkpoint: Checkpoint, trainee: Trainee) -> None:
        corpus = f"{trainee.corpus.fingerprint()}-{trainee.learner.chunks}"
        self._fingerprints = {"corpus": corpus, **trainee.fingerprints}
        position = self._position = checkpoint.resume(trainee.weights, self._fingerprints, trainee.learner.chunks)
        if position.epoch or position.place:
            done = (position.epoch + position.place / trainee.learner.chunks) / self._settings.iter
            report.summary(f"Resuming from {checkpoint.path} at {done:.0%}")

        def save_on_signal(failure: type[BaseException] | None, *_: Any) -> None:
            if failure and issubclass(failure, KeyboardInterrupt):
                self._save(trainee)
                report.summary(f"Saved {checkpoint.path}; the same command goes on from there")

        self._job.push(save_on_signal)
        self._saved_at = time.monotonic()

    def _advance(self, engine: Engine, learner: Learner, meter: report.Meter, signals: list[int]) -> None:
        """Train until the epoch ends, a checkpoint is due or a signal comes."""
        position, started = self._position, time.monotonic()

        def keep_going() -> bool:
            learner.check(position.tally)
            detail = f"alpha {learner.rate(position.epoch, position.place):.5f}, loss {position.tally.mean_loss:.4f}"
            meter.update(position.epoch * learner.words + position.tally.words, detail)
            return not signals and not self._checkpoint_is_due()

        engine.run(position, keep_going)
        position.seconds += time.monotonic() - started
        keep_going()

    def _checkpoint_is_due(self) -> bool:
        return bool(self._checkpoint) and time.monotonic() - self._saved_at >= self._settings.checkpoint_seconds

    def _save(self, trainee: Trainee) -> None:
        place = self._position.epoch, self._position.place
        if self._checkpoint and place != self._saved_place:
            with deferred_signals():
                if self._engine:
                    self._engine.settle()
                self._checkpoint.save(trainee.snapshot(), self._fingerprints, self._position)
                self._saved_place = place
        self._saved_at = time.monotonic()

    def _end_epoch(self, learner: Learner, validation: dict[str, float | None]) -> None:
        position, tally = self._position, self._position.tally
        record = {
            "epoch": position.epoch + 1,
            "words": tally.words,
            "loss": _loss(tally),
            "alpha": float(f"{learner.rate(position.epoch, learner.chunks):.6g}"),
            "seconds": round(position.seconds, 3),
            **validation,
        }
        losses = [f"{name} {value:.4f}" for name, value in record.items() if "loss" in name and value is not None]
        speed = f"{tally.words / position.seconds / 1e6:.2f}M {learner.unit}/s"
        with deferred_signals():
            position.history.append(record)
            position.epoch, position.place, position.tally, position.seconds = position.epoch + 1, 0, Tally(), 0.0
            self._write_log()
        report.summary(f"Epoch {position.epoch}/{self._settings.iter}: {', '.join([*losses, speed])}")

    def _write_log(self) -> None:
        """A killed run may have logged epochs that its checkpoint lacks, so a file starts over from the history."""
        if not self._log:
            return
        records = self._position.history[-1:]
        if not self._log_stream:
            self._log_stream = self._job.enter_context(self._log.open())
            records = self._position.history if self._log.file else records
        self._log_stream.write("".join(json.dumps(record) + "\n" for record in records).encode())
        self._log_stream.flush()


def _validation(validator: Learner, workers: int, trainer: Engine) -> Callable[[], dict[str, float | None]]:
    engine = Threads(validator, workers)

    def validate() -> dict[str, float | None]:
        trainer.settle()
        progress = Progress()
        with report.meter("Validating", validator.words, validator.unit) as meter:

            def keep_going() -> bool:
                meter.update(progress.tally.words)
                return True

            engine.run(progress, keep_going)
        return {"valid_loss": _loss(progress.tally)}

    return validate


def _loss(tally: Tally) -> float | None:
    return round(tally.mean_loss, 6) if tally.predictions else None
