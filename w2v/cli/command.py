"""Click commands that take their flags from a `Settings` class and spell them as the C tool does."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, TypeVar

import click

from w2v.cli.console import showing
from w2v.errors import UsageError
from w2v.settings.engines import Engines
from w2v.settings.flags import Flag, Settings, spelling, unknown_flag
from w2v.system import machine

S = TypeVar("S", bound=Settings)

HELP_FLAGS = ["-h", "-help", "--help"]
_FLAG = re.compile(r"-(?![\d.]|inf$|$)")  # Not a negative number, and not `-` for stdin or stdout.


def command(
    settings: type[S], arguments: str, example: str, before_numpy: Callable[[S], None] | None = None
) -> Callable[[Callable[[S, list[str]], int | None]], "Command"]:
    """Make a command of `function(settings, arguments)`, whose docstring is the help and result the status."""
    return lambda function: Command(function, settings, arguments, example, before_numpy)


class Command(click.Command):
    def __init__(
        self,
        function: Callable[..., int | None],
        settings: type[Settings],
        arguments: str,
        example: str,
        before_numpy: Callable[[Any], None] | None = None,
    ) -> None:
        self.function, self.settings, self.arguments, self.example = function, settings, arguments, example
        self.before_numpy = before_numpy
        options = [_option(name, flag) for name, flag in settings.flags().items()]
        super().__init__(function.__name__, params=[*options], help=function.__doc__)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click's own parser would read `-sise` as `-s -i -s -e`, and `-output -size` as a file's name."""
        if _asks_for_help(args):
            click.echo(ctx.get_help())
            ctx.exit()
        given: dict[str, str] = {}
        arguments: list[str] = []
        words = iter(args)
        for word in words:
            if word == "--":
                arguments.extend(words)
            elif _FLAG.match(word):
                self._take_flag(word, words, given)
            else:
                arguments.append(word)
        ctx.params = {"settings": self.settings.parse(given), "arguments": arguments}
        return []

    def _take_flag(self, word: str, following: Iterator[str], given: dict[str, str]) -> None:
        flags = self.settings.flags()
        names = {spelling(name): name for name in flags}
        typed, equals, value = word.partition("=")
        name = names.get(typed[1:] if typed.startswith("--") else typed)
        if name is None:
            refusal = self.settings.refusal(typed.lstrip("-").replace("-", "_"))
            raise UsageError(refusal) if refusal else unknown_flag(typed, names)
        if flags[name].bare and not equals:
            value = "1"
        elif not equals:
            next_word = next(following, None)
            if next_word is None or _FLAG.match(next_word):
                found = f", but {next_word} follows it" if next_word else ""
                raise UsageError(f"{spelling(name)} needs a value ({flags[name].accepts}){found}")
            value = next_word
        if refusal := self.settings.refusal(name, value):
            raise UsageError(refusal)
        if flags[name].parse(name, given.setdefault(name, value)) != flags[name].parse(name, value):
            raise UsageError(f"{spelling(name)} is given twice, as {given[name]} and as {value}; keep one")

    def invoke(self, ctx: click.Context) -> int:
        settings = ctx.params["settings"]
        if self.before_numpy:
            self.before_numpy(settings)
        machine.load_within_limit("numpy")
        with showing(getattr(settings, "debug", 2)):
            return self.function(settings, ctx.params["arguments"]) or 0

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[flags]", self.arguments]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Flags"):
            formatter.write_dl([record for each in self.params if (record := each.get_help_record(ctx))], col_max=24)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            for line in self.example.splitlines():
                formatter.write(f"{'':{formatter.current_indent}}{line}\n")


def asks_for_mpi(args: list[str]) -> bool:
    """Whether the command line has `-mpi 1`, however wrong the rest of it may be."""
    words = [piece for word in _before_dashes(args) for piece in word.split("=", 1)]
    for flag, value in pairwise(words):
        if flag in ("-mpi", "--mpi") and not _asks_for_help(args):
            with suppress(UsageError):
                return bool(Engines.flags()["mpi"].parse("mpi", value))
    return False


def _asks_for_help(args: list[str]) -> bool:
    return any(word in HELP_FLAGS for word in _before_dashes(args))


def _before_dashes(args: list[str]) -> list[str]:
    return args[: args.index("--")] if "--" in args else args


def shown_default(flag: Flag) -> str:
    """A flag's default as help and the manual print it."""
    default: Any = int(flag.default) if isinstance(flag.default, bool) else flag.default
    return flag.default_text or ("none" if default is None else str(default))


def _option(name: str, flag: Flag) -> click.Option:
    help = f"{flag.help}  [default: {shown_default(flag)}]"
    return click.Option([spelling(name), name], metavar=flag.metavar, help=help)


def write_sections(formatter: click.HelpFormatter, sections: dict[str, dict[str, str]]) -> None:
    """Write each section's terms and their descriptions under its heading, in two columns that all sections share."""
    width = max(len(term) for rows in sections.values() for term in rows)
    for heading, rows in sections.items():
        with formatter.section(heading):
            formatter.write_dl([(term.ljust(width), text) for term, text in rows.items()], col_max=width)
