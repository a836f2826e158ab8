"""Flags that most commands share."""

import io
from dataclasses import dataclass

from w2v.errors import UsageError
from w2v.settings.flags import Settings, choice, integer, text
from w2v.system import machine

STDIN = ("-", "/dev/stdin")


def refuse_shared_stdin(**paths: str | None) -> None:
    readers = [name for name, path in paths.items() if path in STDIN]
    if len(readers) > 1:
        raise UsageError(f"{readers[0]} and {readers[1]} cannot both come from stdin; put one of them in a file")


@dataclass(frozen=True, kw_only=True)
class Messages(Settings):
    debug: int = integer(2, "What stderr shows: 0 warnings and errors, 1 also summaries, 2 also progress.", 0, 2)


@dataclass(frozen=True, kw_only=True)
class Decoding(Settings):
    encoding: str = text("utf-8", "Encoding of the input, such as gb18030, utf-16 or latin-1.", "NAME")
    encoding_errors: str = choice(
        "strict", "Refuse bytes that do not decode, replace them with U+FFFD, or drop them.",
        "strict", "replace", "ignore",
    )  # fmt: skip

    def check(self) -> None:
        super().check()
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise UsageError(
                f"-encoding takes a name such as utf-8, utf-16, gb18030 or latin-1, not {self.encoding!r}"
            ) from None


@dataclass(frozen=True, kw_only=True)
class Printing(Settings):
    output: str = text("-", "Where the results go.", default_text="stdout")


@dataclass(frozen=True, kw_only=True)
class Resources(Settings):
    threads: int | None = integer(
        None, "Threads to use. More than there are cores does no harm.", 1, default_text="the usable cores"
    )
    temp_dir: str | None = text(
        None, "Folder for scratch files: 4 bytes a word, and spilled counts.", "DIR",
        default_text="$TMPDIR, or else /tmp, or /var/tmp if /tmp is in memory",
    )  # fmt: skip

    @property
    def workers(self) -> int:
        """Threads beyond the cores would only evict each other's rows, so they are never started."""
        return min(self.threads, machine.hardware_cores()) if self.threads else machine.default_threads()
