"""Write docs/commands.md and the types of `w2v.train` from the flags: `python -m scripts.reference`."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path

import click

from w2v.cli.command import Command
from w2v.commands.main import cli, command_groups
from w2v.models import KINDS

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
KEYWORDS = Path(__file__).parents[1] / "w2v" / "api" / "keywords.py"


def reference() -> str:
    """Return the page: a table of commands for each group, and then a section for each command."""
    context = click.Context(cli)
    commands = {name: cli.get_command(context, name) for name in cli.list_commands(context)}
    lines = ["# Commands", "", "Generated from the help texts by `python -m scripts.reference`."]
    for heading, group in command_groups().items():
        lines += ["", _row(heading, "What it does"), "|---|---|"]
        lines += [_row(f"[`{each.name}`](#w2v-{each.name})", _prose(each.summary)) for each in group]
    lines += [line for each in commands.values() for line in _section(each)]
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


def _section(command: Command) -> Iterator[str]:
    yield from ("", f"## w2v {command.name}", "", f"`w2v {command.name} [flags] {command.arguments}".strip() + "`")
    yield from ("", _prose(_help(command)), "", "```sh", command.example, "```")
    for group, flags in command.settings.flags_by_group().items():
        yield from ("", _row(group.value, "Default", "Meaning"), "|---|---|---|")
        for name, flag in flags.items():
            yield _row(f"`{flag.usage(command.settings.listed(name))}`", _prose(flag.shown_default), _prose(flag.help))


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
