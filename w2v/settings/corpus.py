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
        Group.INPUT, None, "A corpus: a file, a folder, or - for stdin. It may also be given as an argument.",
        fasttext="input",
    )  # fmt: skip

    def corpus_paths(self, arguments: Sequence[str]) -> list[str]:
        """Return the corpora that `-train` and the arguments name, and refuse if there is none."""
        paths = [self.train, *arguments] if self.train else list(arguments)
        if not paths:
            raise UsageError("no corpus is given; name a file or a folder, or - for stdin")
        return paths


@dataclass(frozen=True, kw_only=True)
class Columns(Decoding):
    """The flags for a corpus that is a column of a table."""

    column: str | None = text(
        Group.INPUT, None,
        "Read this column of JSON Lines, CSV, TSV or Parquet files, a row as a line. Needs the tables extra.", "NAME",
    )  # fmt: skip
    group_by: str | None = text(
        Group.INPUT,
        None,
        "For an event log: make a line for each value of this column, with a word for each row.",
        "NAME",
    )
    order_by: str | None = text(Group.INPUT, None, "Sort the rows of each group by this column.", "NAME")

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.column, "without -column", "group_by", "order_by")
        self.refuse_idle(not self.group_by, "without -group-by", "order_by")


@dataclass(frozen=True, kw_only=True)
class Counting(Messages, Columns, Resources):
    """The flags for counting the words of a corpus."""

    min_count: int = integer(Group.VOCABULARY, 5, "Keep words seen at least this often.", 0, fasttext="minCount")
    max_vocab: int | None = integer(
        Group.VOCABULARY, None, "Keep only this many of the most frequent words, besides </s>.", 1
    )


@dataclass(frozen=True, kw_only=True)
class Reading(Counting, Source):
    """The flags for reading a corpus to train on."""

    read_vocab: str | None = text(
        Group.VOCABULARY, None, "Take the words and their counts from this file, not from the corpus.", reads=True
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
        self.refuse_idle(not self.column, "when only counting", "temp_dir")


@dataclass(frozen=True, kw_only=True)
class TokenizeSettings(Messages, Columns, Printing):
    """The flags of `w2v tokenize`."""

    lowercase: bool = switch(Group.CHANGES, True, "Turn capitals into small letters.")
    language: str | None = choice(
        Group.CHANGES, None, "zh splits Chinese into words and sentences. Languages written with spaces need no flag.",
        "zh",
    )  # fmt: skip
    dictionary: str | None = text(
        Group.CHANGES, None, "With -language zh: a user dictionary in jieba's format, whose words stay whole."
    )
    split_sentences: bool = switch(
        Group.CHANGES, True, "With -language zh: 1 ends a line after each sentence, and 0 keeps the lines as they are."
    )
    stop_words: str | None = text(Group.CHANGES, None, "Drop the words of this file, which has one on each line.")
    phrases: tuple[str, ...] = text(
        Group.CHANGES, None, "Join the pairs that phrase -save-phrases wrote to this file. Give it once for each pass.",
        repeats=True,
    )  # fmt: skip

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.language, "without -language zh", "dictionary")
        self.refuse_idle(not self.language and self.split_sentences, "without -language zh", "split_sentences")

    @property
    def lists(self) -> list[str]:
        """The files besides the text that are read."""
        return [path for path in (self.dictionary, self.stop_words, *self.phrases) if path]


@dataclass(frozen=True, kw_only=True)
class PhraseSettings(Messages, Columns, Resources, Printing, Source):
    """The flags of `w2v phrase`."""

    min_count: int = integer(
        Group.CHANGES, 5, "Join only pairs seen more often than this.", 0, 10**15, fasttext="minCount"
    )
    threshold: float = number(
        Group.CHANGES, 100, "Join pairs that score above this. A higher threshold gives fewer phrases.", 0, 1e30
    )
    save_phrases: str | None = text(
        Group.OUTPUT, None, "Write the pairs that were joined to this file, for tokenize -phrases."
    )
