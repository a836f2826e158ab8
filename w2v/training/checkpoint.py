"""A run's saved state: a native model, and the position that the run had reached."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from w2v import report
from w2v.errors import Error, UsageError, reason
from w2v.formats import migrations
from w2v.formats.loading import read_model
from w2v.formats.model_file import write_model
from w2v.learner import Learner, Progress, TrainStats, named_arrays
from w2v.model import Model
from w2v.settings.general import Decoding
from w2v.training.job import Job

_SOURCES = {"corpus": "corpus or vocabulary", "init": "-init", "valid": "-valid"}
_POSITION_KEYS = ("epoch", "place", "tally", "seconds", "history")
"""What the file format calls the fields of a `Position`."""


@dataclass
class Position(Progress):
    """How far the whole run has come."""

    seconds: float = 0.0
    """The time spent on this epoch so far."""
    history: list[dict[str, Any]] = field(default_factory=list)
    """The log of the finished epochs."""

    def stored(self) -> dict[str, Any]:
        """Return the position as a checkpoint's header holds it."""
        values = (self.epoch, self.chunk_index, list(self.stats), self.seconds, self.history)
        return dict(zip(_POSITION_KEYS, values, strict=True))

    @staticmethod
    def stored_in(run: Mapping[str, Any]) -> "Position | None":
        """Return the position in a checkpoint's header, or None if it is not one that a run could have saved."""
        try:
            if set(run["position"]) != set(_POSITION_KEYS):
                return None
            epoch, chunk_index, stats, seconds, history = (run["position"][key] for key in _POSITION_KEYS)
            position = Position(epoch, chunk_index, TrainStats(*stats), seconds, history)
            counted = all(isinstance(number, int) and number >= 0 for number in (epoch, chunk_index))
            measured = all(isinstance(number, int | float) for number in (seconds, *stats))
            logged = isinstance(history, list) and all("loss" in record for record in history)
        except (KeyError, TypeError):
            return None
        return position if counted and measured and logged and len(history) == epoch else None


class Checkpoint:
    """The file of `-checkpoint`. It is removed once the run's results are in place."""

    def __init__(self, job: Job[Model], path: str, settings: Mapping[str, Any], spelled: Callable[[str], str]) -> None:
        """Refuse at once a file that is in use, is damaged, or was left by a run with other settings."""
        self.path, self._spelled, self._job = path, spelled, job
        self._output = job.outputs.add(path, "native", any_suffix=True)
        if not self._output.file:
            raise UsageError(f"-checkpoint has to be read again, so it needs a regular file and not {path}")
        job.outputs.lock(self._output)
        self._saved: Model | None = None
        self._position = Position()
        if os.path.exists(path) and os.path.getsize(path):
            self._saved, self._position = self._load()
            self.require_settings(settings)
        elif os.path.exists(path):  # A file has to exist before it can be mounted into a container.
            report.summary(f"The checkpoint {path} is empty, so the run starts from the beginning")
        job.outputs.after_commit.append(self._remove)

    @property
    def saved_settings(self) -> Mapping[str, Any]:
        """The settings of the run that left the file. They are empty if there is none, and once it is resumed."""
        return self._saved.settings if self._saved else {}

    def require_settings(self, settings: Mapping[str, Any]) -> None:
        """Refuse a file that was left by a run with other settings."""
        if (saved := self._saved) is None:
            return
        if saved.settings["model"] != settings["model"]:
            raise self._refusal(f"belongs to a {saved.settings['model']} run", "run that command")
        for name, value in migrations.checkpoint_settings(saved.settings).items():
            if settings.get(name, value) != value:
                then, now = (_shown(each) for each in (value, settings[name]))
                raise self._refusal(f"was made with {self._spelled(name)} {then}, not {now}", "pass the same")

    def require_inputs(self, fingerprints: Mapping[str, str]) -> None:
        """Refuse a file that was made from another corpus, `-init` or `-valid`."""
        for name, source in _SOURCES.items():
            if self._saved and self._saved.run and self._saved.run.get(name) != fingerprints.get(name):
                raise self._refusal(f"was made from another {source}", "restore that")

    def resume(self, learner: Learner) -> Position:
        """Fill the learner's parameters from the file, if there is one, and return the position to go on from."""
        saved, self._saved = self._saved, None
        if saved is None:
            return self._position
        if self._position.chunk_index > learner.chunks:
            raise self._unusable("its position lies past the end of the corpus")
        for name, array in named_arrays(learner.parameters).items():
            if name not in saved.arrays or saved.arrays[name].shape != array.shape:
                raise self._unusable(f"its {name} do not fit this run")
            array[:] = saved.arrays[name]
        return self._position

    def save(self, model: Model, fingerprints: Mapping[str, str], position: Position) -> None:
        """Replace the file, in one step."""
        run = {**fingerprints, "position": position.stored()}
        try:
            with self._output.open() as stream:
                write_model(stream, dataclasses.replace(self._job.with_tokenizer(model), run=run))
            self._output.commit()
        finally:
            self._output.discard()

    def _load(self) -> tuple[Model, Position]:
        """Read the file, and check that a run saved it."""
        try:
            saved = read_model(self.path, Decoding())
            list(saved.arrays.values())  # A model checks each array as it is first used.
        except Error as error:
            raise self._unusable(str(error)) from None
        if saved.run is None:
            raise Error(f"{self.path} exists and is no checkpoint; name another file for -checkpoint")
        position = Position.stored_in(saved.run)
        if position is None or position.epoch > saved.settings.get("iter", 0) or "model" not in saved.settings:
            raise self._unusable("its record of the run is damaged")
        return saved, position

    def _refusal(self, cause: str, remedy: str) -> Error:
        return Error(f"the checkpoint {self.path} {cause}; {remedy} to resume, or delete the checkpoint to start over")

    def _unusable(self, cause: str) -> Error:
        return Error(
            f"cannot resume from -checkpoint {self.path}: {cause}. To start over, delete it or name another file"
        )

    def _remove(self) -> None:
        """Delete the file, or empty it where it cannot be deleted, as on a bind mount. The results are safe by now."""
        try:
            with suppress(FileNotFoundError):
                os.unlink(os.path.realpath(self.path))
        except OSError:
            try:
                os.truncate(self.path, 0)
            except OSError as error:
                report.warning(f"cannot remove {self.path}: {reason(error)}; delete it before the next run")


def _shown(value: object) -> object:
    return "unset" if value is None else int(value) if isinstance(value, bool) else value
