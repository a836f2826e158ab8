"""The one training loop: epochs, progress, the log, checkpoints and signals."""

import json
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, Protocol, TypeVar

from w2v import report
from w2v.engines.threads import Threads
from w2v.learner import Engine, Learner, Progress, Record, TrainStats
from w2v.model import Model
from w2v.settings.training import Epochs
from w2v.system.signals import deferred_signals
from w2v.training.checkpoint import Checkpoint, Position
from w2v.training.engines import start_threads
from w2v.training.job import Job

E = TypeVar("E", bound=Epochs)

WORDS_TO_SEE = 10_000_000
"""A run that sees far fewer words than this ends before its vectors have spread out from their common direction."""
_MAX_CHOSEN_EPOCHS = 100
_MAX_SUMMARIES = 20


class Text(Protocol):
    """What a learner trains on, such as a `Corpus`."""

    def fingerprint(self) -> str:
        """Return a short text that differs between two that would train differently."""


class Monitor:
    """What a run reports, and when it ends. A model overrides the methods in which it differs from word2vec.

    A `record` is an epoch's line of the log. Whenever one is passed, the learner's parameters are up to date.
    """

    def progress_text(self, rate: float, stats: TrainStats) -> str:
        """Return the text beside the progress bar."""
        return f"alpha {rate:.5f}, loss {stats.mean_loss:.4f}"

    def measure(self, record: Record) -> Record:
        """Return the record as it is to be logged. This may take long, and so has to leave the model as it is."""
        return record

    def adapt(self, record: Record) -> bool:
        """Act on a finished epoch, and return whether to go on. Signals wait, so no epoch is acted on twice."""
        return True

    def summary(self, record: Record, epochs: int, words_per_second: float) -> str | None:
        """Return the line that stderr gets for an epoch, if it is to get one."""
        if epochs > _MAX_SUMMARIES and record["epoch"] % 10 and record["epoch"] not in (1, epochs):
            return None
        losses = [f"{name} {value:.4f}" for name, value in record.items() if "loss" in name and value is not None]
        return f"Epoch {record['epoch']}/{epochs}: {', '.join([*losses, f'{words_per_second / 1e6:.2f}M words/s'])}"


class Loop:
    """The epochs of one run, for any `Learner`.

    Make it before the corpus is read, so that a wrong `-log` or `-checkpoint` is refused at once.
    """

    def __init__(
        self,
        settings: Epochs,
        job: Job[Model],
        start_engine: Callable[[Any], Engine] | None = None,
        chosen_later: Collection[str] = (),
    ) -> None:
        """The default engine is threads. `chosen_later` names the flags whose defaults depend on the text."""
        self._settings, self._job = settings, job
        self._start_engine = start_engine or partial(start_threads, settings)
        self._log = job.outputs.add(settings.log, "json", live=True) if settings.log else None
        if self._log:
            job.outputs.lock(self._log)
        self._log_stream: BinaryIO | None = None
        undecided = set(chosen_later) - settings.given
        stored = {name: value for name, value in settings.stored().items() if name not in undecided}
        self._checkpoint = (
            Checkpoint(job, settings.checkpoint, stored, settings.spelled) if settings.checkpoint else None
        )
        self._position = Position()
        self._monitor = Monitor()
        self._engine: Engine | None = None
        self._fingerprints: dict[str, str] = {}
        self._saved_at = time.monotonic()
        self._saved_chunk: tuple[int, int] | None = None
        job.callback(self._close_engine)  # Not at the end of `run`, since saving after a signal needs the engine.

    def run(
        self,
        learner: Learner,
        corpus: Text,
        snapshot: Callable[[], Model],
        validator: Learner | None = None,
        fingerprints: Mapping[str, str] = {},
        monitor: Monitor | None = None,
    ) -> None:
        """Train all epochs, or what the checkpoint has left of them, unless `monitor` or `Job.on_epoch` ends the run.

        `snapshot` gives the model as it stands, with all the learner's parameters. `validator` measures the loss after
        each epoch. `fingerprints` identify the inputs besides the corpus, which a checkpoint has to agree with too.
        """
        if self._checkpoint:
            self._fingerprints = {"corpus": f"{corpus.fingerprint()}-{learner.chunks}", **fingerprints}
            self._resume(self._checkpoint, learner, snapshot)
        engine = self._engine = self._start_engine(learner)
        validate = self._validation(validator, engine) if validator else dict
        position, self._monitor, goes_on = self._position, monitor or self._monitor, True
        with report.meter("Training", learner.epochs * learner.words) as meter:
            while goes_on and position.epoch < learner.epochs:
                # A signal waits for the chunks in hand, so the position always tells what the weights have seen.
                with deferred_signals() as signals:
                    self._advance(engine, learner, meter, signals)
                    # Saved before the signal is delivered, since a Python caller may have no handler for it.
                    if signals or self._checkpoint_is_due():
                        self._save(snapshot)
                if position.chunk_index == learner.chunks:
                    if monitor or self._job.on_epoch:
                        engine.synchronize()
                    goes_on = self._end_epoch(learner, validate())
                    if self._job.on_epoch and not self._job.on_epoch(dict(position.history[-1]), snapshot()):
                        goes_on = False
        engine.synchronize()

    def resumed(self, name: str) -> Any:
        """Return a setting of the checkpoint that the run will resume, or None. It wins over a default chosen anew."""
        return self._checkpoint.saved_settings.get(name) if self._checkpoint else None

    def with_enough_epochs(self, settings: E, words: int, words_to_see: int = WORDS_TO_SEE) -> E:
        """Return the settings with more than the default epochs if the corpus is small, unless `-iter` is given."""
        epochs = self.resumed("iter") or max(settings.iter, min(round(words_to_see / words), _MAX_CHOSEN_EPOCHS))
        if "iter" in settings.given or epochs == settings.iter:
            return settings
        report.summary(f"Chose {epochs} epochs for a corpus of this size; {settings.spelled('iter')} sets their number")
        return replace(settings, iter=epochs)

    def require_settings(self, settings: Epochs) -> None:
        """Refuse a checkpoint that disagrees with the flags that the run chose once it had read its text."""
        if self._checkpoint:
            self._checkpoint.require_settings(settings.stored())

    def log(self, record: Record) -> None:
        """Add a line to the log, for a run that does not go through `run`."""
        self._position.history.append(record)
        self._write_log()

    @property
    def history(self) -> list[Record]:
        """The log of the finished epochs, with those of a resumed run. An epoch joins it after `Monitor.adapt`."""
        return self._position.history

    def skip(self) -> None:
        """Train nothing. An existing checkpoint must belong to another text, so refuse it and do not remove it."""
        if self._checkpoint:
            self._checkpoint.require_inputs({})

    def _validation(self, validator: Learner, trainer: Engine) -> Callable[[], dict[str, float | None]]:
        """Return a function that measures the validator's loss, as an entry for the log."""
        engine = self._job.enter_context(closing(Threads(validator, self._settings.workers)))

        def validate() -> dict[str, float | None]:
            trainer.synchronize()
            progress = Progress()
            with report.meter("Validating", validator.words) as meter:

                def keep_going() -> bool:
                    meter.update(progress.stats.words)
                    return True

                engine.run(progress, keep_going)
            return {"valid_loss": _loss(progress.stats)}

        return validate

    def _close_engine(self) -> None:
        if self._engine:
            self._engine.close()

    def _resume(self, checkpoint: Checkpoint, learner: Learner, snapshot: Callable[[], Model]) -> None:
        """Go on from the checkpoint if its file exists, and from now on save it when a signal ends the job."""
        checkpoint.require_inputs(self._fingerprints)
        position = self._position = checkpoint.resume(learner)
        if position.epoch or position.chunk_index:
            done = (position.epoch + position.chunk_index / learner.chunks) / learner.epochs
            report.summary(f"Resuming from {checkpoint.path} at {done:.0%}")

        def save_on_signal(failure: type[BaseException] | None, *_: Any) -> None:
            if failure and issubclass(failure, KeyboardInterrupt):
                self._save(snapshot)
                report.summary(f"Saved {checkpoint.path}; the same command goes on from there")

        self._job.push(save_on_signal)
        self._saved_at = time.monotonic()

    def _advance(self, engine: Engine, learner: Learner, meter: report.Meter, signals: list[int]) -> None:
        """Train until the epoch ends, a checkpoint is due or a signal comes."""
        position, started = self._position, time.monotonic()

        def keep_going() -> bool:
            learner.check(position.stats)
            text = self._monitor.progress_text(learner.rate(position.epoch, position.chunk_index), position.stats)
            meter.update(position.epoch * learner.words + position.stats.words, text)
            return not signals and not self._checkpoint_is_due()

        engine.run(position, keep_going)
        position.seconds += time.monotonic() - started
        keep_going()

    def _checkpoint_is_due(self) -> bool:
        return bool(self._checkpoint) and time.monotonic() - self._saved_at >= self._settings.checkpoint_seconds

    def _save(self, snapshot: Callable[[], Model]) -> None:
        """Write the checkpoint, unless nothing has been trained since the last one."""
        chunk = self._position.epoch, self._position.chunk_index
        if self._checkpoint and chunk != self._saved_chunk:
            with deferred_signals():
                if self._engine:
                    self._engine.synchronize()
                self._checkpoint.save(snapshot(), self._fingerprints, self._position)
                self._saved_chunk = chunk
        self._saved_at = time.monotonic()

    def _end_epoch(self, learner: Learner, validation: dict[str, float | None]) -> bool:
        """Log and report the finished epoch, move to the start of the next, and return whether to train that."""
        position, stats = self._position, self._position.stats
        record: Record = {
            "epoch": position.epoch + 1,
            "words": stats.words,
            "loss": _loss(stats),
            "alpha": float(f"{learner.rate(position.epoch, learner.chunks):.6g}"),
            "seconds": round(position.seconds, 3),
            **validation,
        }
        record, speed = self._monitor.measure(record), stats.words / position.seconds
        with deferred_signals():
            goes_on = self._monitor.adapt(record)
            position.history.append(record)
            position.epoch += 1
            position.chunk_index, position.stats, position.seconds = 0, TrainStats(), 0.0
            self._write_log()
        if summary := self._monitor.summary(record, learner.epochs, speed):
            report.summary(summary)
        return goes_on

    def _write_log(self) -> None:
        """Add the last epoch to the log.

        A killed run may have logged epochs that its checkpoint lacks, so a file starts over from the history.
        """
        if not self._log:
            return
        records = self._position.history[-1:]
        if not self._log_stream:
            self._log_stream = self._job.enter_context(self._log.open())
            records = self._position.history if self._log.file else records
        self._log_stream.write("".join(json.dumps(record) + "\n" for record in records).encode())
        self._log_stream.flush()


def _loss(stats: TrainStats) -> float | None:
    return round(stats.mean_loss, 6) if stats.predictions else None
