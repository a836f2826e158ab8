"""The flags and conventions for file names that many commands share."""

import io
from pathlib import PurePath

from w2v.errors import UsageError
from w2v.settings.flags import ABOVE_ZERO, Group, Settings, choice, integer, number, text
from w2v.system import machine

STDIN = ("-", "/dev/stdin")
COMPRESSIONS = ("gz", "bz2", "xz", "zst")
"""The suffixes of compressed files."""


def compression_of(path: str) -> str | None:
    """Return the compression that a file's suffix stands for, in either letter case."""
    return next((suffix for suffix in COMPRESSIONS if path.lower().endswith(f".{suffix}")), None)


def uncompressed_name(path: str) -> PurePath:
    """Return a file's name without the suffix of its compression."""
    return PurePath(path).with_suffix("") if compression_of(path) else PurePath(path)


def refuse_shared_stdin(**paths: str | None) -> None:
    """Refuse to read two inputs from stdin. Each keyword is what the message calls that input."""
    readers = [name for name, path in paths.items() if path in STDIN]
    if len(readers) > 1:
        raise UsageError(f"{readers[0]} and {readers[1]} cannot both come from stdin; put one of them in a file")


class Messages(Settings):
    """The flag that sets how much a command reports."""

    debug: int = integer(
        Group.MESSAGES, 2, "What stderr shows: 0 is warnings and errors, 1 adds summaries, 2 adds progress.", 0,
        fasttext="verbose",
    )  # fmt: skip


class Decoding(Settings):
    """The flags that say how the bytes of an input become text."""

    encoding: str = text(Group.INPUT, "utf-8", "Encoding of the input, such as gb18030, utf-16 or latin-1.", "NAME")
    encoding_errors: str = choice(
        Group.INPUT, "strict",
        "What to do with bytes that do not decode: refuse them, replace them with U+FFFD, or drop them.", "strict",
        "replace", "ignore",
    )  # fmt: skip

    def check(self) -> None:
        super().check()
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise UsageError(
                f"-encoding takes a name such as utf-8, utf-16, gb18030 or latin-1, not {self.encoding!r}"
            ) from None


class Printing(Settings):
    """The output flag of a command that prints its results by default."""

    output: str = text(Group.OUTPUT, "-", "Write the results to this file.", default_text="stdout")


class Resources(Settings):
    """The flags for the threads and the scratch folder that a run uses."""

    threads: int | None = integer(
        Group.HARDWARE, None, "Number of threads. Asking for more than there are cores does no harm.", 1,
        default_text="the usable cores", fasttext="thread",
    )  # fmt: skip
    temp_dir: str | None = text(
        Group.HARDWARE, None,
        "Folder for scratch files: 4 bytes for each word of the corpus, and counts that do not fit in memory.", "DIR",
        default_text="$TMPDIR, or else /tmp, or /var/tmp if /tmp is in memory",
    )  # fmt: skip

    @property
    def workers(self) -> int:
        """The number of threads to start. It is never above the cores, since more would only compete for the caches."""
        return min(self.threads, machine.hardware_cores()) if self.threads else machine.default_threads()


class Ngrams(Settings):
    """The lengths of the character n-grams that make up a word (Bojanowski et al. 2017)."""

    minn: int = integer(Group.SUBWORDS, 3, "Characters in the shortest n-gram. Use 1 for Chinese.", 0, 1000)
    maxn: int = integer(
        Group.SUBWORDS, 0, "Characters in the longest n-gram. 0 turns subwords off, and any other value turns them on.",
        0, 1000,
    )  # fmt: skip

    def check_lengths(self) -> None:
        """Refuse lengths that allow no n-gram. This is apart from `check`, since `-init` may supply them later."""
        if 0 < self.maxn < self.minn:
            raise UsageError(f"-minn {self.minn} is above -maxn {self.maxn}, which leaves no n-gram; lower -minn")


LONGEST_WINDOW = 1000


class Subwords(Ngrams):
    """The flags for subwords: the lengths of the n-grams, and the hash table that holds their vectors."""

    bucket: int = integer(
        Group.SUBWORDS, 2_000_000, "Number of vectors that the n-grams share, by hashing.", 0, 2**31 - 1
    )

    def check_lengths(self) -> None:
        super().check_lengths()
        if self.maxn and not self.bucket:
            raise UsageError("-bucket 0 leaves no room for n-grams; raise it, or turn subwords off with -maxn 0")


class Memory(Resources):
    """The flag of a command whose counts may outgrow the memory."""

    memory: float = number(
        Group.HARDWARE, 2,
        "Memory for the counts, in GB. What does not fit goes to scratch files. Unless it is given, many threads "
        "may take more.", ABOVE_ZERO, 1_000_000,
    )  # fmt: skip
