"""Click commands that take their flags from a `Settings` class, and check their arguments."""

import importlib.util
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar

import click

from w2v import report
from w2v.cli.console import showing
from w2v.errors import Error, UsageError, shortage
from w2v.settings.flags import Flag, Settings
from w2v.settings.general import refuse_shared_stdin
from w2v.system import files, machine

S = TypeVar("S", bound=Settings)

HELP_FLAGS = ["-h", "-help", "--help"]
_FLAG = re.compile(r"-(?![\d.]|inf$|$)")  # Not a negative number, and not `-` for stdin or stdout.
_NUMBER = re.compile(r"-?[\d.]+")
_MEANT_AS_ON_OR_OFF = re.compile(r"(?i)-?\d*\.?\d+|true|false|yes|no|on|off|")
"""After an on/off flag these are its value, so that `-cbow no` is refused, and does not turn the flag on."""
_MAX_TERM_WIDTH = 24
"""In help, a longer flag gets a line to itself."""


def command(
    settings: type[S], arguments: str, example: str, takes_words: bool = False
) -> Callable[[Callable[[S, list[str]], int | None]], "Command"]:
    """Return a decorator that makes a command of `function(settings, arguments)`.

    The function's name, with `-` for `_`, is the command's. Its docstring is the help, and its result is the exit
    status. `arguments` and `example` are shown in help. If the command `takes_words`, then `?` and `*` are words on
    Windows too, and no wildcards.
    """
    return lambda function: Command(function, settings, arguments, example, takes_words)


class Command(click.Command):
    """A command that parses its own flags, which start with one dash, and lists them in help by group."""

    def __init__(
        self, function: Callable[..., int | None], settings: type[Settings], arguments: str, example: str,
        takes_words: bool = False,
    ) -> None:  # fmt: skip
        self.function, self.settings, self.arguments, self.example = function, settings, arguments, example
        self.takes_words = takes_words
        super().__init__(function.__name__.replace("_", "-"), help=function.__doc__)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Turn the words of the command line into settings and arguments.

        Click's own parser would read `-sise` as `-s -i -s -e`, and take `-size` in `-output -size` for a file's name.
        """
        if _asks_for_help(args):
            click.echo(ctx.get_help())
            ctx.exit()
        given: dict[str, Any] = {}
        arguments: list[str] = []
        words = deque(args if self.takes_words else chain.from_iterable(map(files.expand_wildcards, args)))
        while words and (word := words.popleft()) != "--":
            if _FLAG.match(word):
                self._take_flag(word, words, given)
            else:
                arguments.append(word)
        ctx.params = {"settings": self.settings.parse(given), "arguments": [*arguments, *words]}
        return []

    def _take_flag(self, word: str, following: deque[str], given: dict[str, Any]) -> None:
        """Add the flag `word` to `given`, with the value after its `=` or else the next of `following`."""
        typed, equals, value = word.partition("=")
        spelled = typed[1:] if typed.startswith("--") else typed
        _, flag = self.settings.find(spelled)
        if not equals:
            value = _take_value(spelled, flag, following)
        if flag.repeats:
            given.setdefault(spelled[1:], []).append(value)
            while flag.kind is not str and following and _NUMBER.fullmatch(following[0]):
                given[spelled[1:]].append(following.popleft())
        elif flag.parse(spelled, first := given.setdefault(spelled[1:], value)) != flag.parse(spelled, value):
            raise UsageError(f"{spelled} is given twice, as {first} and as {value}; keep one")

    def invoke(self, ctx: click.Context) -> int:
        settings = ctx.params["settings"]
        machine.let_idle_blas_sleep()
        machine.load_libraries_within_limit()
        with showing(getattr(settings, "debug", 2)):
            if settings.skipped:
                report.warning(f"{self.name} ignores {', '.join(settings.skipped)}, as it does in fastText")
            try:
                return self.function(settings, ctx.params["arguments"]) or 0
            except Exception as error:
                if message := shortage(error, settings.remedy):
                    raise Error(message) from error
                raise

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[flags]", self.arguments]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = self.settings.flags_by_group()
        write_sections(formatter, [(group.value, self._help_rows(flags)) for group, flags in groups.items()])

    def _help_rows(self, flags: dict[str, Flag]) -> dict[str, str]:
        return {
            flag.usage(self.settings.listed(name)): f"{flag.help}  [default: {flag.shown_default}]"
            for name, flag in flags.items()
        }

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            for line in self.example.splitlines():
                formatter.write(f"{'':{formatter.current_indent}}{line}\n")


def _take_value(spelled: str, flag: Flag, following: deque[str]) -> str:
    """Remove a flag's value from the words that follow it, and return it. An on/off flag may have none."""
    if flag.kind is bool:
        return following.popleft() if following and _MEANT_AS_ON_OR_OFF.fullmatch(following[0]) else "1"
    if not following or _FLAG.match(following[0]):
        found = f", but {following[0]} follows it" if following else ""
        raise UsageError(f"{spelled} needs a value ({flag.accepts}){found}")
    return following.popleft()


def asks_for_mpi(args: list[str]) -> bool:
    """Return whether the command line turns `-mpi` on, however wrong the rest of it may be."""
    words = deque(piece for word in _before_dashes(args) for piece in word.split("=", 1))
    while words and not _asks_for_help(args):
        if words.popleft() in ("-mpi", "--mpi"):
            from w2v.settings.training import Replicas  # Making its classes would slow down every `w2v -h`.

            flag = Replicas.flags()["mpi"]
            with suppress(UsageError):
                return bool(flag.parse("-mpi", _take_value("-mpi", flag, words)))
    return False


def _asks_for_help(args: list[str]) -> bool:
    return any(word in HELP_FLAGS for word in _before_dashes(args))


def _before_dashes(args: list[str]) -> list[str]:
    return args[: args.index("--")] if "--" in args else args


def write_sections(formatter: click.HelpFormatter, sections: list[tuple[str, dict[str, str]]]) -> None:
    """Write each heading with its terms and their descriptions, in two columns that line up across the sections."""
    width = min(max(len(term) for _, rows in sections for term in rows), _MAX_TERM_WIDTH)
    for heading, rows in sections:
        with formatter.section(heading):
            formatter.write_dl([(term.ljust(width), text) for term, text in rows.items()], col_max=width)


def require_matplotlib(needs_it: str) -> None:
    """Refuse to start work that would end in a picture, if Matplotlib is not installed."""
    if not importlib.util.find_spec("matplotlib"):
        raise Error(f'{needs_it} needs Matplotlib, the plot extra; in a clone of w2v, run: pip install ".[plot]"')


def required(arguments: list[str], *names: str, optional: int | None = 0) -> list[str]:
    """Return `arguments`, if there is one for each name and at most `optional` more. None allows any number more."""
    if len(arguments) < len(names):
        raise UsageError(f"{names[len(arguments)]} is missing; -help shows an example")
    if optional is not None and len(arguments) > len(names) + optional:
        raise UsageError(f"{arguments[len(names) + optional]} is an argument too many; -help shows an example")
    return arguments


def as_word(argument: str) -> str:
    """Return an argument decoded as UTF-8, even where the locale says ASCII, since all words are UTF-8."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def query_arguments(arguments: list[str], among: str | None = None) -> tuple[str, list[str]]:
    """Return the path and the words of `VECTORS [WORD...]`. No words means that the queries are on stdin."""
    path, *words = required(arguments, "VECTORS", optional=None)
    refuse_shared_stdin(vectors=path, queries=None if words else "-", among=among)
    return path, words
