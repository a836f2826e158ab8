"""Checking the arguments of a call as fastText's binding does, and raising errors of the classes that it raises."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real

from w2v.errors import Error


class Invalid(Error, ValueError):
    """A `w2v.Error` that programs written for fastText catch too."""


class WrongType(Invalid, TypeError):
    """The error for an argument of the wrong type, or for one that the function does not have."""

    @classmethod
    def of(cls, name: str, wanted: str, given: object) -> "WrongType":
        return cls(f"{name} takes {wanted}, not a {type(given).__name__}")


@contextmanager
def as_value_errors() -> Iterator[None]:
    """Raise an `Error` of the block as an `Invalid`."""
    try:
        yield
    except Invalid:
        raise
    except Error as error:
        raise Invalid(*error.args) from None


def as_int(name: str, given: object) -> int:
    """Return a whole number of Python or NumPy as an `int`, and refuse anything else."""
    if not isinstance(given, int | Integral):
        raise WrongType.of(name, "a whole number", given)
    return int(given)


def as_float(name: str, given: object) -> float:
    """Return a number of Python or NumPy as a `float`, and refuse anything else."""
    if not isinstance(given, float | Real):
        raise WrongType.of(name, "a number", given)
    return float(given)


def as_str(name: str, given: object) -> str:
    """Return a string, for which fastText also takes its bytes, and refuse anything else."""
    if not isinstance(given, str | bytes):
        raise WrongType.of(name, "a string", given)
    return given if isinstance(given, str) else given.decode(errors="surrogateescape")


def as_path(name: str, given: object) -> str:
    """Return a path as a string, and refuse anything else."""
    if not isinstance(given, str | bytes | os.PathLike):
        raise WrongType.of(name, "a path", given)
    return os.fsdecode(given)


def as_line(text: object) -> bytes:
    """Return a text as one whole line, and refuse one of several."""
    if not isinstance(text, str):
        raise WrongType.of("text", "a string, or where several are allowed a list of them", text)
    if "\n" in text:
        raise Invalid("predict processes one line at a time (remove '\\n')")
    return text.encode(errors="surrogatepass") + b"\n"
