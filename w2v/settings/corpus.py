"""The flags that say which text is read and which words are kept, and those of the commands that prepare text."""

from collections.abc import Sequence

from w2v.errors import UsageError
from w2v.settings.flags import Group, Settings, choice, integer, number, switch, text
from w2v.settings.general import Decoding, Messages, Printing, Resources


class Source(Settings):
    """The flag with which the C tools and fastText name the corpus."""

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


class Tables(Decoding):
    """The flags for what cannot be told from a table's file, such as whether it has a header, and for its rows."""

    header: bool = switch(
        Group.INPUT, True, "Whether a CSV or TSV file starts with titles. With 0, columns are named by number from 1.",
        default_text="1 if a column is named",
    )  # fmt: skip
    delimiter: str | None = text(
        Group.INPUT, None, "What stands between the cells of a table. With no column named, each cell is a word.",
        "TEXT", default_text="a tab, ::, a comma, ; or |",
    )  # fmt: skip
    quoted: bool = switch(
        Group.INPUT, True, "1 lets double quotes enclose a cell, and with 0 they are a part of its text.",
        default_text="1 between commas and semicolons, and else whichever fits the row",
    )  # fmt: skip
    where: str | None = text(
        Group.INPUT,
        None,
        "Read only the rows of a table for which this SQL holds, such as \"lang = 'en'\".",
        "CONDITION",
    )

    def check(self) -> None:
        super().check()
        if set(self.separator or "") & set('"\n\r'):
            raise UsageError("-delimiter cannot hold a double quote or a line end")

    @property
    def separator(self) -> str | None:
        """The text that `-delimiter` stands for. A tab is hard to type, so it may be spelled out."""
        return "\t" if self.delimiter in ("\\t", "tab") else self.delimiter


class Columns(Tables):
    """The flags of a command that reads text, which may be a column of a table."""

    column: str | None = text(
        Group.INPUT, None,
        "Read this column of JSON, CSV, TSV or Parquet files, with a row as a line. a.b is a nested field.", "NAME",
    )  # fmt: skip
    group_by: str | None = text(
        Group.INPUT, None, "For an event log: make a line for each value of this column, with a word for each row.",
        "NAME",
    )  # fmt: skip
    order_by: str | None = text(Group.INPUT, None, "Sort the rows of each group by this column.", "NAME")
    order_format: str | None = text(
        Group.INPUT, None, "The strptime pattern of -order-by, such as %d/%m/%y, or text to sort by the characters.",
        "PATTERN", default_text="numbers, or the one spelling of times that fits",
    )  # fmt: skip
    as_text: bool = switch(
        Group.INPUT,
        False,
        "Read the input as running text, even if it looks like JSON, a table or unsegmented Chinese.",
    )

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.column, "without -column", "group_by", "order_by", "where")
        self.refuse_idle(not self.is_table, "without -column or -delimiter", "header", "quoted")
        self.refuse_idle(self.cells_are_words and self.as_text, "where each cell is one word", "as_text")
        self.refuse_idle(not self.group_by, "without -group-by", "order_by")
        self.refuse_idle(not self.order_by, "without -order-by", "order_format")
        if self.order_format and self.order_format != "text" and "%" not in self.order_format:
            raise UsageError(f"-order-format takes text or a pattern such as %d/%m/%y, not {self.order_format!r}")

    @property
    def is_table(self) -> bool:
        """Whether the text is read from the cells of a table."""
        return bool(self.column or self.delimiter)

    @property
    def cells_are_words(self) -> bool:
        """Whether each cell is one word, as an item of a log or of a basket is."""
        return bool(self.group_by) or (self.is_table and not self.column)


class Counting(Messages, Columns, Resources):
    """The flags for counting the words of a corpus."""

    min_count: int = integer(Group.VOCABULARY, 5, "Keep words seen at least this often.", 0, fasttext="minCount")
    max_vocab: int | None = integer(
        Group.VOCABULARY, None, "Keep only this many of the most frequent words, besides </s>.", 1
    )


class Reading(Counting, Source):
    """The flags for reading a corpus to train on."""

    read_vocab: str | None = text(
        Group.VOCABULARY, None, "Take the words and their counts from this file, not from the corpus.", reads=True
    )
    save_vocab: str | None = text(
        Group.VOCABULARY, None,
        "Write the words and their counts to this file. Without -output or -save-model, nothing is trained.",
    )  # fmt: skip


class VocabSettings(Counting, Printing, Source):
    """The flags of `w2v vocab`."""

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.column, "when only counting", "temp_dir")


class Tokenizing(Settings):
    """The flags that say how raw prose is split into words."""

    lowercase: bool = switch(Group.TOKENIZING, True, "Turn capitals into small letters.")
    language: str | None = choice(
        Group.TOKENIZING, None,
        "zh splits Chinese into words and sentences. Languages written with spaces need no flag.", "zh",
    )  # fmt: skip
    dictionary: str | None = text(
        Group.TOKENIZING, None, "With -language zh: a user dictionary in jieba's format, whose words stay whole.",
        reads=True,
    )  # fmt: skip
    split_sentences: bool = switch(
        Group.TOKENIZING, True,
        "With -language zh: 1 ends a line after each sentence, and 0 keeps the lines as they are. "
        "Where a line is a document, the default is 0.",
    )  # fmt: skip
    stop_words: str | None = text(
        Group.TOKENIZING, None, "Drop the words of this file, which has one on each line.", reads=True
    )
    phrases: tuple[str, ...] = text(
        Group.TOKENIZING, None,
        "Join the pairs that phrase -save-phrases wrote to this file. Give it once for each pass.", reads=True,
        repeats=True,
    )  # fmt: skip

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.language, "without -language zh", "dictionary")
        self.refuse_idle(not self.language and self.split_sentences, "without -language zh", "split_sentences")

    @property
    def lines_are_documents(self) -> bool:
        """Whether the command takes a line for a whole document, which is then not split into sentences unasked."""
        return False


class TokenizeSettings(Tokenizing, Messages, Columns, Printing):
    """The flags of `w2v tokenize`."""

    @property
    def lists(self) -> list[str]:
        """The files besides the text that are read."""
        return [path for path in (self.dictionary, self.stop_words, *self.phrases) if path]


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
