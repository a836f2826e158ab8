"""Write docs/commands.md from the command line's own help: `python -m scripts.reference`."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import click

from w2v.cli.command import Command, shown_default
from w2v.cli.main import cli
from w2v.settings.flags import spelling

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"


def reference() -> str:
    context = click.Context(cli)
    commands = [cli.get_command(context, name) for name in cli.list_commands(context)]
    lines = ["# Commands", "", "Generated from the help texts by `python -m scripts.reference`.", ""]
    lines += ["| Command | Does |", "|---|---|"]
    lines += [_row(f"[`{each.name}`](#w2v-{each.name})", _prose(_help(each).split("\n\n")[0])) for each in commands]
    lines += [line for each in commands for line in _section(each)]
    return "\n".join(lines) + "\n"


def _section(command: Command) -> Iterator[str]:
    yield from ("", f"## w2v {command.name}", "", f"`w2v {command.name} [flags] {command.arguments}".strip() + "`")
    yield from ("", _prose(_help(command)), "", "```sh", command.example, "```", "")
    yield from ("| Flag | Default | Meaning |", "|---|---|---|")
    for name, flag in command.settings.flags().items():
        yield _row(f"`{spelling(name)} {flag.metavar}`", _prose(shown_default(flag)), _prose(flag.help))


def _help(command: Command) -> str:
    return inspect.cleandoc(command.help or "").replace("\b\n", "")


def _prose(text: str) -> str:
    """Outside backticks, Markdown would take `</s>` for a tag."""
    return "`".join(part if number % 2 else part.replace("<", "&lt;") for number, part in enumerate(text.split("`")))


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
