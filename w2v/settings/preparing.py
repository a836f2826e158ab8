"""Flags of the commands that turn text into better text to train on."""

from dataclasses import dataclass

from w2v.settings.corpus import Source
from w2v.settings.flags import choice, integer, number, switch
from w2v.settings.general import Decoding, Messages, Printing, Resources


@dataclass(frozen=True, kw_only=True)
class TokenizeSettings(Messages, Decoding, Printing):
    lowercase: bool = switch(True, "Turn capitals into small letters.")
    language: str | None = choice(
        None, "zh splits Chinese into words and sentences. Languages written with spaces need no flag.", "zh"
    )


@dataclass(frozen=True, kw_only=True)
class PhraseSettings(Messages, Decoding, Resources, Printing, Source):
    min_count: int = integer(5, "Join only pairs seen more often than this.", 0, 10**15)
    threshold: float = number(100, "Join pairs that score above this. Higher gives fewer phrases.", 0, 1e30)
