"""The `w2v` command: finds the subcommand, and turns every way of ending into a message and a status."""

import gc
import importlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

import click

import w2v
from w2v.cli.command import HELP_FLAGS, Command, asks_for_mpi, write_sections
from w2v.errors import Error, Failure, Signalled, UsageError
from w2v.models import KINDS
from w2v.settings.flags import near_miss
from w2v.system import machine
from w2v.system.signals import fatal_signals, kill_self, raise_on_stop_signals

_FIRST_HEADINGS = ["Train vectors", "Prepare text", "Query vectors", "Score vectors", "Inspect, convert and plot"]
_COMMAND = re.compile(r'^@command\(.*?^def (\w+)\(.*?"""(.*?)(?:"""|$)', re.MULTILINE | re.DOTALL)
"""Finds the name of a function under `@command`, and the first line of its docstring."""


class Listing(NamedTuple):
    """What `w2v -h` says of a command, and the module that has it."""

    name: str
    summary: str
    """The first line of the command's docstring."""
    heading: str
    """The first line of the module's docstring."""
    module: str


def command_groups() -> dict[str, list[Listing]]:
    """Return the commands under their headings, in the order of `w2v -h`."""
    groups: dict[str, list[Listing]] = {heading: [] for heading in _FIRST_HEADINGS}
    for listing in _listings():
        groups.setdefault(listing.heading, []).append(listing)
    return groups


def _listings() -> Iterator[Listing]:
    """Yield each function under `@command`, in the models' folders and then in this one.

    The files are searched, not imported: importing every command with its flags would double the time of `w2v -h`.
    """
    package = Path(w2v.__file__).parent
    folders = dict.fromkeys(package / "models" / kind.folder for kind in KINDS.values())
    paths = [path for folder in folders for path in sorted(folder.glob("*commands.py"))]
    for path in [*paths, *sorted(package.glob("commands/*.py"))]:
        source, module = path.read_text("utf-8"), ".".join(path.relative_to(package.parent).with_suffix("").parts)
        heading = source.partition("\n")[0].strip('".')
        for function, summary in _COMMAND.findall(source):
            yield Listing(function.replace("_", "-"), summary, heading, module)


class _Commands(click.Group):
    """The top-level command, which imports only the module of the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [listing.name for group in command_groups().values() for listing in group]

    def get_command(self, ctx: click.Context, cmd_name: str) -> Command:
        for listing in _listings():
            if listing.name == cmd_name:
                found: Command = getattr(importlib.import_module(listing.module), cmd_name.replace("-", "_"))
                return found
        raise UsageError(f"unknown command {cmd_name}{near_miss(cmd_name, self.list_commands(ctx))}")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = command_groups().items()
        write_sections(formatter, [(heading, {each.name: each.summary for each in group}) for heading, group in groups])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own_flags = [*HELP_FLAGS, "-version", "--version"]
        if args and args[0].startswith("-") and args[0] not in own_flags:
            raise UsageError(f"a command comes before the flags, as in: w2v train {' '.join(args)}")
        return super().parse_args(ctx, args or ["--help"])


@click.group(cls=_Commands, context_settings={"help_option_names": HELP_FLAGS, "max_content_width": 110})
@click.version_option(w2v.__version__, "-version", "--version", message="w2v %(version)s")
def cli() -> None:
    """Train word vectors, and use them. `w2v COMMAND -h` shows a command's flags.

    \b
    Example:
      w2v train -cbow 1 -hs 0 -negative 5 corpus.txt
      w2v distance corpus.vec king
    """


def main() -> NoReturn:
    """Run the command that `sys.argv` names, and end the process with its status."""
    gc.set_threshold(200_000)  # Imports make about 100,000 objects that all stay, so collecting would waste time.
    raise_on_stop_signals()
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The caller closed it. Reopening keeps other files from its descriptor.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    status = _run(sys.argv[1:])
    # Everything is written. Tearing down the interpreter and LLVM would add a tenth of a second.
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


def _run(args: list[str]) -> int:
    """Run a command line, and return its exit status."""
    return _run_as_rank(args) if asks_for_mpi(args) else _status(lambda: _invoke(args))


def _run_as_rank(args: list[str]) -> int:
    """Run as one rank of an MPI job. Only rank 0 reads the command line, so a mistake in it is reported once."""
    if status := _status(machine.load_libraries_within_limit, speaks=machine.launch().first_here):
        return status
    from w2v.engines.mpi.ranks import NoLibrary, world

    try:
        with fatal_signals():  # Joining waits for every rank inside MPI, where no handler of Python's can run.
            ranks = world()
    except (Error, Signalled) as error:
        status = _fail(error, speaks=machine.launch().first_here)
        if isinstance(error, NoLibrary) and machine.launch().among_others:
            time.sleep(1)  # This leaves the machine's first rank time to print the message.
            kill_self()  # MPICH ends the other ranks when one is killed, but not when one exits early.
        return status
    status = _status(lambda: ranks.run(lambda: _invoke(args), ranks.follow), speaks=ranks.rank == 0)
    ranks.leave()
    return status


def _invoke(args: list[str]) -> int:
    """Parse a command line and call its command. Click's usage errors are raised as ours."""
    try:
        with cli.make_context("w2v", list(args)) as context:
            return cli.invoke(context) or 0
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        raise UsageError(str(error)) from None


def _status(work: Callable[[], int | None], speaks: bool = True) -> int:
    """Return the status of `work`, or that of the exception which it raises."""
    try:
        return work() or 0
    except (Exception, Signalled) as error:
        return _fail(error, speaks)


def _fail(error: BaseException, speaks: bool) -> int:
    """Return the exit status for `error`, after printing its message if this process `speaks`."""
    failure = Failure.of(error)
    if not failure.expected and os.environ.get("W2V_TRACEBACK"):
        raise error
    if speaks:
        failure.show()
    return failure.status
