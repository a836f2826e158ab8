"""The flags that say which text is read and which words are kept, and those of the commands that prepare text."""

from collections.abc import Sequence
from dataclasses import dataclass

from w2v.errors import UsageError
from w2v.settings.flags import Group, Settings, choice, integer, number, switch, text
from w2v.settings.general import Decoding, Messages, Printing, Resources


@dataclass(frozen=True, kw_only=True)
class Source(Settings):
    """The C tools' flag for the corpus."""

    train: str | None = text(
        Group.INPUT, None, "A corpus, given as in the C tools. This is the same as giving it as an argument."
    )

    def corpus_paths(self, arguments: Sequence[str]) -> list[str]:
        """Return the corpora that `-train` and the arguments name, and refuse if there is none."""
        paths = [self.train, *arguments] if self.train else list(arguments)
        if not paths:
            raise UsageError("no corpus is given; name a file or a folder, or - for stdin")
        return paths


@dataclass(frozen=True, kw_only=True)
class Counting(Messages, Decoding, Resources):
    """The flags for counting the words of a corpus."""

    min_count: int = integer(Group.VOCABULARY, 5, "Keep words seen at least this often.", 0)
    max_vocab: int | None = integer(
        Group.VOCABULARY, None, "Keep only this many of the most frequent words, besides </s>.", 1
    )


@dataclass(frozen=True, kw_only=True)
class Reading(Counting, Source):
    """The flags for reading a corpus to train on."""

    read_vocab: str | None = text(
        Group.VOCABULARY, None, "Take the words and their counts from this file, not from the corpus."
    )
    save_vocab: str | None = text(
        Group.VOCABULARY, None,
        "Write the words and their counts to this file. Without -output or -save-model, nothing is trained.",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class VocabSettings(Counting, Printing, Source):
    """The flags of `w2v vocab`."""

    def check(self) -> None:
        super().check()
        self.refuse_idle(True, "when only counting", "temp_dir")


@dataclass(frozen=True, kw_only=True)
class TokenizeSettings(Messages, Decoding, Printing):
    """The flags of `w2v tokenize`."""

    lowercase: bool = switch(Group.CHANGES, True, "Turn capitals into small letters.")
    language: str | None = choice(
        Group.CHANGES, None, "zh splits Chinese into words and sentences. Languages written with spaces need no flag.",
        "zh",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class PhraseSettings(Messages, Decoding, Resources, Printing, Source):
    """The flags of `w2v phrase`."""

    min_count: int = integer(Group.CHANGES, 5, "Join only pairs seen more often than this.", 0, 10**15)
    threshold: float = number(
        Group.CHANGES, 100, "Join pairs that score above this. A higher threshold gives fewer phrases.", 0, 1e30
    )
