"""`w2v.Tokenizer`, which gives a served model the same words that it was trained on."""

import os
from collections.abc import Iterable
from typing import Any, Literal

from w2v.errors import UsageError
from w2v.formats import migrations
from w2v.model import Model
from w2v.settings.corpus import TokenizeSettings
from w2v.text.tokenizer import Pipeline, Rules

Path = str | os.PathLike[str]


class Tokenizer:
    """A callable from a string to its words, exactly those of `w2v tokenize` with the same flags.

    The files are read at once, and a pickle holds their content.
    """

    __module__ = "w2v"  # A pickle then has the public name, which stays when modules move.

    def __init__(
        self,
        *,
        lowercase: bool | int | None = None,
        language: Literal["zh"] | None = None,
        dictionary: Path | None = None,
        split_sentences: bool | int | None = None,
        stop_words: Path | None = None,
        phrases: Path | Iterable[Path] | None = None,
        **others: object,
    ) -> None:
        if others:
            TokenizeSettings.parse(others)
            raise UsageError(f"a Tokenizer is given strings, so it takes no {next(iter(others))}=")
        flags = {"lowercase": lowercase, "language": language, "split_sentences": split_sentences}
        files = {"dictionary": dictionary, "stop_words": stop_words, "phrases": phrases}
        self._pipeline = Pipeline(Rules.read(TokenizeSettings.parse(flags | files)))

    def __call__(self, text: str) -> list[str]:
        """Return the words of all lines of `text`."""
        if not isinstance(text, str):
            raise UsageError(f"a Tokenizer takes one string, not a {type(text).__name__}")
        return "".join(self._pipeline.run([text.replace("\r", "\n") + "\n"])).split()

    def __getstate__(self) -> dict[str, Any]:
        return {"rules": self._pipeline.rules._asdict()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._pipeline = Pipeline(migrations.tokenizer_rules(state))


def tokenizer_of(model: Model) -> Tokenizer | None:
    """Return the `Tokenizer` of a model that was trained with `-tokenize 1`."""
    if not model.tokenizer:
        return None
    tokenizer = object.__new__(Tokenizer)
    tokenizer._pipeline = model.tokenizer
    return tokenizer
