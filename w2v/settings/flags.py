"""How a flag is declared and checked. The command line and the Python API both go through `Settings.parse`."""

import difflib
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, TypeVar

from w2v.errors import UsageError

S = TypeVar("S", bound="Settings")
Value = bool | int | float | str


@dataclass(frozen=True)
class Flag:
    """One flag: what it takes, and what help says about it."""

    kind: type[Value]
    default: Value | None
    help: str
    metavar: str
    low: float = -math.inf
    high: float = math.inf
    words: tuple[str, ...] = ()
    """Words accepted as they are: all of a choice's values, or a number's alternatives such as `auto`."""
    default_text: str | None = None
    """What help shows for a default that depends on other things."""
    bare: bool = False
    """Takes no value, like fastText's `-saveOutput`."""

    def parse(self, name: str, given: object) -> Value:
        """The value that `given` stands for, whether typed in a shell or passed from Python."""
        text = os.fsdecode(given) if isinstance(given, os.PathLike | bytes) else str(given)
        if text in self.words or (self.kind is str and text and not self.words):
            return text
        if self.kind is not str:
            try:
                number = float(given if isinstance(given, bool) else text)
            except ValueError:
                number = math.nan
            fits_kind = math.isfinite(number) and (self.kind is float or number.is_integer())
            if fits_kind and self.low <= number <= self.high:
                return int(text) if self.kind is int and text.isdecimal() else self.kind(number)
        raise UsageError(f"{spelling(name)} takes {self.accepts}, not {text!r}")

    @property
    def accepts(self) -> str:
        """The range in words."""
        if self.kind is bool:
            return "0 or 1"
        if self.kind is str:
            return " or ".join(self.words) or "a name"
        noun = "a whole number" if self.kind is int else "a number"
        if self.low == ABOVE_ZERO:
            span = "above 0" + (f" and up to {self.high:,}" if math.isfinite(self.high) else "")
        else:
            span = f"from {self.low:,} " + (f"to {self.high:,}" if math.isfinite(self.high) else "up")
        return " or ".join((f"{noun} {span}", *self.words))


ABOVE_ZERO = math.ulp(0.0)
"""The `low` of a number that must be positive."""


def switch(default: bool, help: str) -> Any:
    return _declare(Flag(bool, default, help, "0|1", 0, 1))


def bare_switch(help: str) -> Any:
    return _declare(Flag(bool, False, help, "", 0, 1, default_text="off", bare=True))


def integer(default: int | None, help: str, low: int, high: float = math.inf, **more: Any) -> Any:
    return _declare(Flag(int, default, help, "N", low, high, **more))


def number(default: float | None, help: str, low: float, high: float = math.inf, **more: Any) -> Any:
    return _declare(Flag(float, default, help, "X", low, high, **more))


def choice(default: str | None, help: str, *words: str, **more: Any) -> Any:
    return _declare(Flag(str, default, help, "|".join(words), words=words, **more))


def text(default: str | None, help: str, metavar: str = "FILE", **more: Any) -> Any:
    return _declare(Flag(str, default, help, metavar, **more))


def like(settings: type["Settings"], name: str, default: Value | None = None) -> Any:
    """Another command's flag, under another name or with another default."""
    flag = settings.flags()[name]
    return _declare(flag if default is None else replace(flag, default=default))


def _declare(flag: Flag) -> Any:
    return field(default=flag.default, metadata={"flag": flag})


def spelling(name: str) -> str:
    """`min_count` as a user types it: `-min-count`. A name that Python reserves ends in `_`."""
    return "-" + name.rstrip("_").replace("_", "-")


def unknown_flag(typed: str, known: Iterable[str]) -> UsageError:
    return UsageError(f"unknown flag {typed}{near_miss(typed, known)}")


def near_miss(typed: str, known: Iterable[str]) -> str:
    """The end of a refusal: the known name that is nearest to `typed`, or where to find them all."""
    by_letters = {_letters(spelled): spelled for spelled in known}
    near = difflib.get_close_matches(_letters(typed), by_letters, n=1)
    return f"; did you mean {by_letters[near[0]]}?" if near else "; -help lists them"


def _letters(spelled: str) -> str:
    return spelled.replace("-", "").replace("_", "").lower()


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A set of flags. Subclasses declare fields with the functions above, and combine by inheritance."""

    given: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The names that the user set, even to their defaults."""
    refused: ClassVar[dict[str, str]] = {}
    """A peer's flags that this command lacks, each with the reason."""

    @classmethod
    def refusal(cls, name: str, value: object = None) -> str | None:
        """Why a peer's flag or value is not taken here, if it is one of those."""
        return f"{spelling(name)} {cls.refused[name]}; leave it out" if name in cls.refused else None

    @classmethod
    def flags(cls) -> dict[str, Flag]:
        return {each.name: each.metadata["flag"] for each in fields(cls) if each.metadata}

    @classmethod
    def parse(cls: type[S], given: Mapping[str, object]) -> S:
        """Checked settings from names and raw values. `None` leaves a flag at its default."""
        flags = cls.flags()
        for name in given:
            if name not in flags:
                raise unknown_flag(spelling(name), map(spelling, flags))
        values = {name: flags[name].parse(name, value) for name, value in given.items() if value is not None}
        settings = cls(given=frozenset(values), **values)
        settings.check()
        return settings

    def check(self) -> None:
        """Refuse flags that do not go together. An override calls `super().check()` first."""

    def refuse_idle(self, idle: bool, because: str, *names: str) -> None:
        """Refuse any of `names` that the user gave, if they would have no effect."""
        for name in names:
            if idle and name in self.given:
                raise UsageError(f"{spelling(name)} has no effect {because}; leave it out")
