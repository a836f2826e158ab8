"""All that is needed only to read what earlier releases stored. tests/released holds such files."""

import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from w2v.model import Model
from w2v.settings.corpus import Tokenizing
from w2v.text.tokenizer import Rules
from w2v.vectors.word_vectors import UnknownWord

_OFF_BEFORE_THEY_EXISTED = {"deterministic": False, "preset": "classic", "attention": False}
_OLD_MODULES = ("embeddings.embeddings", "embeddings.search", "embeddings.spelling", "formats.model")
_OLD_CACHES = ("_rows", "_search", "_speller")


class _OldCache:
    """Stands in for the caches that the first release pickled, which are dropped."""


def checkpoint_settings(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Return a checkpoint's settings, with the values that its run had for flags which came later."""
    return {**_OFF_BEFORE_THEY_EXISTED, **saved}


def register_old_modules(embeddings: type) -> None:
    """Let `pickle` find its classes in the modules where the first release had them."""
    module = ModuleType(__name__)
    vars(module).update(
        Embeddings=embeddings, Model=Model, UnknownWord=UnknownWord, Search=_OldCache, Speller=_OldCache
    )
    sys.modules.update({f"w2v.{name}": module for name in _OLD_MODULES})


def pickled_state(state: Mapping[str, Any]) -> tuple[dict[str, Any], Model | None]:
    """Return the state of pickled `Embeddings` without the first release's caches, and the model if it holds one.

    That release kept the model under `_compose`.
    """
    kept = {name: value for name, value in state.items() if name not in _OLD_CACHES}
    return kept, kept.pop("_compose") if isinstance(kept.get("_compose"), Model) else None


def tokenizer_rules(state: Mapping[str, Any]) -> Rules:
    """Return the rules of a pickled `Tokenizer`. The releases kept its flags as they were given, beside its lists."""
    if "rules" in state:
        return Rules(**state["rules"])
    return Rules.read(Tokenizing.parse(state["flags"]))._replace(**state["lists"])
