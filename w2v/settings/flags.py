"""How a flag is declared and checked. The command line and the Python API both go through `Settings.parse`."""

import difflib
import functools
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from w2v.errors import UsageError

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:  # It only informs type checkers, and Python 3.10 lacks it.
    dataclass_transform = lambda **_: lambda cls: cls  # noqa: E731

S = TypeVar("S", bound="Settings")
Value = bool | int | float | str


class Group(Enum):
    """The headings under which help lists a command's flags, in their order."""

    MODEL = "Model"
    SUBWORDS = "Subwords"
    TRAINING = "Training"
    AUTOTUNE = "Autotune"
    CHANGES = "Changes to make"
    INPUT = "Input"
    TOKENIZING = "Tokenizing"
    VOCABULARY = "Vocabulary"
    OUTPUT = "Output"
    LONG_RUNS = "Long runs"
    HARDWARE = "Hardware"
    MESSAGES = "Messages"


@dataclass(frozen=True)
class Flag:
    """The values that one flag takes, and what help says about it."""

    group: Group
    kind: type[Value]
    default: Value | None
    help: str
    metavar: str
    low: float = -math.inf
    high: float = math.inf
    words: tuple[str, ...] = ()
    """The words that are accepted: all values of a choice, or alternatives to a number, such as `auto`."""
    default_text: str | None = None
    """What help shows for a default that depends on other things."""
    fasttext: str | None = None
    """fastText's name for the flag, where it has another. Every command takes both."""
    reads: bool = False
    """Whether the value names a file that the command reads, which no output may therefore replace."""
    repeats: bool = False
    """Whether the flag takes a list, whose value is then a tuple.

    Each item may have a flag of its own, as in `-log a -log b`. Numbers may also share one, as in `-prune 0 1 1`.
    """

    def value(self, spelled: str, given: object) -> Value | tuple[Value, ...]:
        """Return what `parse` does, or for a flag that repeats a tuple of that, from one item or from a list."""
        if not self.repeats:
            return self.parse(spelled, given)
        items = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
        return tuple(self.parse(spelled, item) for item in items)

    def parse(self, spelled: str, given: object) -> Value:
        """Return the value that `given` stands for, whether typed in a shell or passed from Python, or refuse it."""
        if isinstance(given, list | tuple | set | dict):
            raise UsageError(f"{spelled} takes {self.accepts}, not a {type(given).__name__}")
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
        raise UsageError(f"{spelled} takes {self.accepts}, not {text!r}")

    @property
    def accepts(self) -> str:
        """The accepted values in words, for error messages."""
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

    @property
    def shown_default(self) -> str:
        """The default as help and the manual print it."""
        default = int(self.default) if isinstance(self.default, bool) else self.default
        return self.default_text or ("none" if default is None else str(default))

    @property
    def is_stored(self) -> bool:
        """Whether the flag shapes the model, so that its file records it and a checkpoint has to agree with it."""
        shapes = self.group in (Group.MODEL, Group.SUBWORDS, Group.TRAINING, Group.VOCABULARY)
        return shapes and not self.reads and self.metavar != "FILE"

    def usage(self, spelled: str) -> str:
        """Return the flag with a placeholder for its value, as in `-min-count N`."""
        return f"{spelled} {self.metavar}" + ("..." if self.repeats and self.kind is not str else "")


ABOVE_ZERO = math.ulp(0.0)
"""The `low` of a number that must be positive."""


def switch(group: Group, default: bool, help: str, **more: Any) -> Any:
    """Declare a flag that takes 0 or 1. Without a value it means 1."""
    return _declare(Flag(group, bool, default, help, "0|1", 0, 1, **more))


def integer(group: Group, default: int | None, help: str, low: int, high: float = math.inf, **more: Any) -> Any:
    """Declare a flag that takes a whole number from `low` to `high`. `more` sets other fields of `Flag`."""
    return _declare(Flag(group, int, default, help, "N", low, high, **more))


def number(group: Group, default: float | None, help: str, low: float, high: float = math.inf, **more: Any) -> Any:
    """Declare a flag that takes a finite number from `low` to `high`."""
    return _declare(Flag(group, float, default, help, "X", low, high, **more))


def choice(group: Group, default: str | None, help: str, *words: str, **more: Any) -> Any:
    """Declare a flag that takes one of `words`."""
    return _declare(Flag(group, str, default, help, "|".join(words), words=words, **more))


def text(group: Group, default: str | None, help: str, metavar: str = "FILE", **more: Any) -> Any:
    """Declare a flag that takes any text, such as a file's name."""
    return _declare(Flag(group, str, default, help, metavar, **more))


def like(settings: type["Settings"], name: str, default: Value | None = None, **more: Any) -> Any:
    """Declare a copy of a flag of `settings`, perhaps with another default, or other fields of `Flag` in `more`."""
    flag = settings.flags()[name]
    return _declare(replace(flag, default=flag.default if default is None else default, **more))


def _declare(flag: Flag) -> Any:
    return field(default=() if flag.repeats else flag.default, metadata={"flag": flag})


def spelling(name: str) -> str:
    """Return a field's name as a user types it: `-min-count` for `min_count`, and `-from` for `from_`."""
    return "-" + name.rstrip("_").replace("_", "-")


def near_miss(typed: str, known: Iterable[str]) -> str:
    """Return the end of an error message, which suggests the known name nearest to `typed`, or else `-help`."""
    by_letters = {_letters(spelled): spelled for spelled in known}
    near = difflib.get_close_matches(_letters(typed), by_letters, n=1)
    return f"; did you mean {by_letters[near[0]]}?" if near else "; -help lists them"


def _letters(spelled: str) -> str:
    return spelled.replace("-", "").replace("_", "").lower()


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True, init=False, repr=False, eq=False)
class Settings:
    """The values of a set of flags.

    A subclass declares each flag as a field, with the functions above. A command's class inherits the shared flags.
    """

    given: frozenset[str] = frozenset()
    """The names of the flags that the user gave, even if with their default values."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """The spelling that messages use for a flag, by its name: the one that was typed, or else that of the help."""
    skipped: tuple[str, ...] = ()
    """The flags of `ignored` that the user gave."""

    speaks_fasttext: ClassVar[bool] = False
    """Whether help shows fastText's names of the flags, and not the C tool's."""
    ignored: ClassVar[Mapping[str, Flag]] = {}
    """The flags that the mirrored tool takes in this command and does nothing with. A flag of its own comes first."""

    def __init_subclass__(cls) -> None:
        """Make each subclass a dataclass that inherits its methods. Generating them would take 40 ms of every run."""
        dataclass(cls, frozen=True, init=False, repr=False, eq=False)

    def __init__(self, **values: Any) -> None:
        """Take the values as they are. `parse` is the way to check them."""
        defaults: dict[str, Any] = {each.name: each.default for each in fields(self)} | {"spellings": {}}
        if unknown := values.keys() - defaults.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}")
        vars(self).update(defaults | values)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(getattr(self, name) == getattr(other, name) for name in self.flags())

    @classmethod
    @functools.cache
    def flags(cls) -> dict[str, Flag]:
        """Return the flags by name, those of base classes first."""
        return {each.name: each.metadata["flag"] for each in fields(cls) if each.metadata}

    @classmethod
    def flags_by_group(cls) -> dict[Group, dict[str, Flag]]:
        """Return the groups that have flags, in the order of help, each with its flags by name."""
        flags = cls.flags()
        groups = {group: {name: flag for name, flag in flags.items() if flag.group is group} for group in Group}
        return {group: members for group, members in groups.items() if members}

    @classmethod
    def listed(cls, name: str) -> str:
        """Return the spelling under which help lists a flag."""
        theirs = cls.flags()[name].fasttext
        return spelling(theirs if theirs and cls.speaks_fasttext else name)

    @classmethod
    def find(cls, spelled: str) -> tuple[str, Flag]:
        """Return the name and the flag that a spelling of either dialect stands for, and refuse any other."""
        for flags in (cls.flags(), cls.ignored):
            for name, flag in flags.items():
                if spelled in (spelling(name), spelling(flag.fasttext or name)):
                    return name, flag
        raise UsageError(f"unknown flag {spelled}{near_miss(spelled, map(cls.listed, cls.flags()))}")

    @classmethod
    def parse(cls: type[S], given: Mapping[str, object], spellings: Mapping[str, str] = {}) -> S:
        """Return checked settings from raw values, under the flags' names in either dialect.

        `None` leaves a flag at its default. A command that hands its flags on to another's passes its `spellings`.
        """
        flags, values, typed = cls.flags(), dict[str, Any](), dict[str, str]()
        for key, raw in given.items():
            name, flag = cls.find(spelled := spelling(key))
            if raw is not None:
                value = flag.value(spellings.get(name, spelled), raw)
                if values.setdefault(name, value) != value:
                    raise UsageError(f"{typed[name]} and {spelled} are one flag, and have two values; keep one")
                typed[name] = spelled
        own = {name: value for name, value in values.items() if name in flags}
        listed = {name: cls.listed(name) for name in flags}
        settings = cls(
            given=frozenset(own),
            spellings=spellings or listed | {name: typed[name] for name in own},
            skipped=tuple(typed[name] for name in values if name not in own),
            **own,
        )
        settings.check()
        return settings

    def spelled(self, name: str) -> str:
        """Return a flag as a message should spell it to this user."""
        return self.spellings.get(name, spelling(name))

    def remedy(self, lower: Iterable[str] = (), higher: Iterable[str] = ()) -> str:
        """Return advice such as `lower -size, or raise -min-count`, with only the flags that this command has."""
        advice = []
        for verb, names in (("lower", lower), ("raise", higher)):
            if flags := [self.spelled(name) for name in names if name in (self.spellings or self.flags())]:
                advice.append(f"{verb} {' or '.join(flags)}")
        return ", or ".join(advice)

    def check(self) -> None:
        """Refuse flags that do not go together. An override calls `super().check()` first."""

    def refuse_idle(self, idle: bool, because: str, *names: str) -> None:
        """If `idle`, refuse those of `names` that the user gave, saying that they have no effect `because`."""
        for name in names:
            if idle and name in self.given:
                raise UsageError(f"{self.spelled(name)} has no effect {because}; leave it out")
