"""Flags that say which text is read and which of its words are kept."""

from collections.abc import Sequence
from dataclasses import dataclass

from w2v.errors import UsageError
from w2v.settings.flags import Settings, integer, text
from w2v.settings.general import Decoding, Messages, Printing, Resources


@dataclass(frozen=True, kw_only=True)
class Source(Settings):
    train: str | None = text(None, "A corpus, as the C tools name it. The same as giving it as an argument.")

    def corpus_paths(self, arguments: Sequence[str]) -> list[str]:
        paths = [self.train, *arguments] if self.train else list(arguments)
        if not paths:
            raise UsageError("no corpus is given; name a file or a folder, or - for stdin")
        return paths


@dataclass(frozen=True, kw_only=True)
class Counting(Messages, Decoding, Resources):
    min_count: int = integer(5, "Keep words seen at least this often.", 0)
    max_vocab: int | None = integer(None, "Keep only this many of the most frequent words, besides </s>.", 1)


@dataclass(frozen=True, kw_only=True)
class Reading(Counting, Source):
    read_vocab: str | None = text(None, "Take the words and their counts from this file, not from the corpus.")
    save_vocab: str | None = text(None, "Write the words and their counts. With no other output, stop there.")


@dataclass(frozen=True, kw_only=True)
class VocabSettings(Counting, Printing, Source):
    def check(self) -> None:
        super().check()
        self.refuse_idle(True, "when only counting", "temp_dir")
