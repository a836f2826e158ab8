"""A run's saved state: a native model, and the position that the run had reached."""

import dataclasses
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from w2v.engines.engine import Progress
from w2v.errors import Error, UsageError
from w2v.formats.loading import read_vector_file
from w2v.formats.model import Model, model_of
from w2v.formats.native import write_model
from w2v.models.learner import Tally
from w2v.settings.flags import spelling
from w2v.settings.general import Decoding
from w2v.training.job import Job

_SOURCES = {"corpus": "corpus or vocabulary", "init": "-init", "valid": "-valid"}


@dataclass
class Position(Progress):
    seconds: float = 0.0
    """Spent on this epoch so far."""
    history: list[dict[str, Any]] = field(default_factory=list)
    """The log of the finished epochs."""


class Checkpoint:
    def __init__(self, job: Job, path: str, settings: Mapping[str, Any]) -> None:
        """Refuses at once a file left by a run with other settings."""
        self.path = path
        self._output = job.outputs.add(path)
        if self._output.target in (None, "-"):
            raise UsageError(f"-checkpoint has to be read again, so it needs a regular file and not {path}")
        self._saved = self._load(settings) if os.path.exists(path) else None
        job.outputs.after_commit.append(self._remove)

    def resume(self, model: Model, fingerprints: Mapping[str, str]) -> Position:
        """Fill the arrays of `model`, which are the live weights, from the file if there is one."""
        saved, self._saved = self._saved, None
        if saved is None or saved.run is None:
            return Position()
        for name, source in _SOURCES.items():
            if saved.run.get(name) != fingerprints.get(name):
                raise self._refusal(f"was made from another {source}", "restore that")
        for name, array in model.arrays.items():
            array[:] = saved.arrays[name]
        position = saved.run["position"]
        return Position(**{**position, "tally": Tally(*position["tally"])})

    def save(self, model: Model, fingerprints: Mapping[str, str], position: Position) -> None:
        run = {**fingerprints, "position": dataclasses.asdict(position)}
        try:
            with self._output.open() as stream:
                write_model(stream, dataclasses.replace(model, run=run))
            self._output.commit()
        finally:
            self._output.discard()

    def _load(self, settings: Mapping[str, Any]) -> Model:
        try:
            saved = model_of(read_vector_file(self.path, Decoding()).embeddings)
        except Error as error:
            raise Error(f"cannot resume from -checkpoint {self.path}: {error}") from None
        if saved.run is None:
            raise Error(f"{self.path} exists and is no checkpoint; name another file for -checkpoint")
        if saved.settings["model"] != settings["model"]:
            raise self._refusal(f"belongs to a {saved.settings['model']} run", "run that command")
        for name, value in {"deterministic": False, **saved.settings}.items():  # Early files lack that one.
            if settings.get(name, value) != value:
                then, now = (_shown(each) for each in (value, settings[name]))
                raise self._refusal(f"was made with {spelling(name)} {then}, not {now}", "pass the same")
        return saved

    def _refusal(self, cause: str, remedy: str) -> Error:
        return Error(f"the checkpoint {self.path} {cause}; {remedy} to resume, or delete the checkpoint to start over")

    def _remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(os.path.realpath(self.path))


def _shown(value: object) -> object:
    return "unset" if value is None else int(value) if isinstance(value, bool) else value
