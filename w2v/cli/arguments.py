"""Checking a command's positional arguments."""

from w2v.errors import UsageError
from w2v.settings.general import refuse_shared_stdin


def required(arguments: list[str], *names: str, optional: int | None = 0) -> list[str]:
    """Return `arguments`, if there is one for each name and at most `optional` more. None allows any number more."""
    if len(arguments) < len(names):
        raise UsageError(f"{names[len(arguments)]} is missing; -help shows an example")
    if optional is not None and len(arguments) > len(names) + optional:
        raise UsageError(f"{arguments[len(names) + optional]} is an argument too many; -help shows an example")
    return arguments


def as_word(argument: str) -> str:
    """Return an argument decoded as UTF-8, which words are even where the locale says ASCII."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def query_arguments(arguments: list[str]) -> tuple[str, list[str]]:
    """Return the path and the words of `VECTORS [WORD...]`. No words means that the queries are on stdin."""
    path, *words = required(arguments, "VECTORS", optional=None)
    refuse_shared_stdin(vectors=path, queries=None if words else "-")
    return path, words
