"""Write docs/commands.md and the types of `w2v.train` from the flags: `python -m scripts.reference`."""

import inspect
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from w2v.cli.command import Command
from w2v.commands.main import cli, command_groups
from w2v.models import KINDS
from w2v.settings.flags import Flag, Group, spelling

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
KEYWORDS = Path(__file__).parents[1] / "w2v" / "api" / "keywords.py"
SHARED_BY = 4
"""A flag that this many commands take, with the same default and meaning, is described only once."""

INTRODUCTION = """\
# Commands

Generated from the help texts by `python -m scripts.reference`. `w2v COMMAND -h` shows the same for one command.

Where a flag has two spellings, the C tool's and fastText's, every command takes either. A flag with `0|1` means 1
when it has no value. `--flag` and `-flag=value` work too, and what follows `--` is an argument."""


def reference() -> str:
    """Return the page: tables of the commands, the flags that they share, and then a section for each command."""
    context = click.Context(cli)
    commands = [cli.get_command(context, name) for name in cli.list_commands(context)]
    shared = _shared_flags(commands)
    lines = [INTRODUCTION]
    for heading, group in command_groups().items():
        lines += ["", _row(heading, "What it does"), "|---|---|"]
        lines += [_row(f"[`{each.name}`](#w2v-{each.name})", _prose(each.summary)) for each in group]
    lines += ["", "## Shared flags", "", "Each command's section names those that it takes.", *_shared_tables(shared)]
    lines += [line for each in commands for line in _section(each, shared)]
    return "\n".join(lines) + "\n"


def keywords() -> str:
    """Return the module that gives type checkers the keywords of `w2v.train`."""
    kinds: dict[str, dict[str, None]] = {}
    for settings in (kind.load(kind.flags) for kind in KINDS.values() if kind.flags):
        for name, flag in settings.flags().items():
            words = [f"Literal[{json.dumps(flag.words)[1:-1]}]"] if flag.words else []
            plain = {bool: ["int"], int: ["int"], float: ["float"], str: [] if words else ["str"]}[flag.kind]
            paths = ["os.PathLike[str]"] if flag.metavar in ("FILE", "DIR") else []
            lists = [f"Sequence[{plain[0]}]"] if flag.repeats else []
            kinds.setdefault(name, {}).update(dict.fromkeys(plain + words + paths + lists))
    fields = [
        f"    {name}: {' | '.join(kind)} | None\n"
        for name, kind in sorted(kinds.items())
        if name not in ("train", "init", "valid")
    ]
    return (
        '"""The keywords of `w2v.train`, for type checkers. `python -m scripts.reference` writes this file."""\n\n'
        "import os\nfrom collections.abc import Sequence\nfrom typing import Literal, TypedDict\n\n\n"
        "class Flags(TypedDict, total=False):\n"
        '    """The flags of all models. A switch takes True and False too, and None leaves a default."""\n\n'
    ) + "".join(fields)


def _shared_flags(commands: list[Command]) -> dict[str, Flag]:
    """Return the flags that are described only once, by name. Of two with one name, the more common is chosen."""
    uses = Counter(each for command in commands for each in command.settings.flags().items())
    chosen: dict[str, Flag] = {}
    for (name, flag), count in uses.most_common():
        if count >= SHARED_BY:
            chosen.setdefault(name, flag)
    return {name: flag for name, flag in uses if chosen.get(name) == flag}


def _shared_tables(shared: dict[str, Flag]) -> Iterator[str]:
    for group in Group:
        if rows := [_flag_row(name, flag, spelling(name)) for name, flag in shared.items() if flag.group is group]:
            yield from ("", _row(group.value, "Default", "Meaning"), "|---|---|---|", *rows)


def _section(command: Command, shared: dict[str, Flag]) -> Iterator[str]:
    yield from ("", f"## w2v {command.name}", "", f"`w2v {command.name} [flags] {command.arguments}".strip() + "`")
    yield from ("", _prose(_help(command)), "", "```sh", command.example, "```")
    flags = {name: flag for group in command.settings.flags_by_group().values() for name, flag in group.items()}
    listed = command.settings.listed
    if rows := [_flag_row(name, flag, listed(name)) for name, flag in flags.items() if shared.get(name) != flag]:
        yield from ("", _row("Flag", "Default", "Meaning"), "|---|---|---|", *rows)
    if names := [f"`{listed(name)}`" for name, flag in flags.items() if shared.get(name) == flag]:
        yield from ("", f"[Shared flags](#shared-flags): {', '.join(names)}.")


def _flag_row(name: str, flag: Flag, listed: str) -> str:
    """Return a flag's row, with the spelling that help has `listed` and then its other one, if it has two."""
    others = {spelling(name), spelling(flag.fasttext or name)} - {listed}
    spellings = ", ".join(f"`{each}`" for each in (flag.usage(listed), *others))
    return _row(spellings, _prose(flag.shown_default), _prose(flag.help))


def _help(command: Command) -> str:
    return inspect.cleandoc(command.help or "").replace("\b\n", "")


def _prose(text: str) -> str:
    """Return `text` with `<` escaped outside backticks, where Markdown would take `</s>` for a tag."""
    return "`".join(part if number % 2 else part.replace("<", "&lt;") for number, part in enumerate(text.split("`")))


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
    KEYWORDS.write_text(keywords(), encoding="utf-8")
