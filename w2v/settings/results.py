"""Flags that every trainer shares: the vectors' size, what is written, and how a long run is watched."""

import os
from dataclasses import dataclass
from pathlib import PurePath
from typing import ClassVar

from w2v.errors import UsageError
from w2v.settings.corpus import Reading
from w2v.settings.flags import ABOVE_ZERO, choice, integer, number, switch, text
from w2v.settings.general import STDIN, Resources

COMPRESSIONS = ("gz", "bz2", "xz", "zst")
"""Suffixes of file names."""
_NOT_STORED = {
    "train", "read_vocab", "init", "valid", "encoding", "encoding_errors",
    "output", "binary", "format", "classes", "save_model", "save_vocab", "log", "checkpoint", "checkpoint_seconds",
    "debug", "threads", "temp_dir", "memory", "device", "mpi",
}  # fmt: skip


def compression_of(path: str) -> str | None:
    """Return the compression that a file's suffix stands for, in either letter case."""
    return next((suffix for suffix in COMPRESSIONS if path.lower().endswith(f".{suffix}")), None)


def uncompressed_name(path: str) -> PurePath:
    """Return a file's name without the suffix of its compression."""
    return PurePath(path).with_suffix("") if compression_of(path) else PurePath(path)


@dataclass(frozen=True, kw_only=True)
class OutputSettings(Reading):
    model: ClassVar[str]

    output: str | None = text(None, "Where the vectors go.", default_text="the corpus's name with .vec or .bin")
    binary: bool = switch(False, "Write the binary format, not text.")
    format: str | None = choice(
        None, "Layout of the output. glove is text without a header, and fasttext is fastText's .bin.",
        "text", "binary", "glove", "fasttext", default_text="from -binary",
    )  # fmt: skip
    classes: int = integer(0, "Above 0, write each word's k-means class instead of its vector.", 0)
    vectors: str = choice("input", "Which matrix is written.", "input", "output", "sum")
    save_model: str | None = text(None, "Also write the whole model, which -init and unknown words need.")
    size: int | str = integer(
        100, "Numbers in a vector. auto is the fourth root of the vocabulary's size.", 1, 10_000, words=("auto",)
    )
    seed: int = integer(1, "With -threads 1, the same seed gives the same bytes.", 0)

    def check(self) -> None:
        super().check()
        self.refuse_idle(self.classes > 0, "with -classes", "format")
        if self.format and "binary" in self.given and self.binary != (self.format in ("binary", "fasttext")):
            raise UsageError(f"-binary {self.binary:d} contradicts -format {self.format}; keep one")

    @property
    def layout(self) -> str:
        return self.format or ("binary" if self.binary else "text")

    @property
    def buckets(self) -> int:
        """The number of hash buckets for n-grams, which is 0 without subwords."""
        return 0

    def other_inputs(self) -> dict[str, str]:
        """The files besides the corpus that the run reads, by flag."""
        return {name: path for name in ("read_vocab", "init", "valid") if (path := getattr(self, name, None))}

    def stored(self) -> dict[str, object]:
        """The flags that shape the vectors: what a model file records, and a checkpoint has to agree with."""
        return {"model": self.model} | {name: getattr(self, name) for name in self.flags() if name not in _NOT_STORED}

    def vector_size(self, words: int) -> int:
        """`-size`, for a vocabulary of so many words besides </s>."""
        return self.size if isinstance(self.size, int) else next(n for n in range(1, words + 1) if n**4 >= words)

    def output_path(self, corpus: str, model: str = "") -> str:
        """`-output`, or else a name in the current folder made from the first corpus's."""
        if self.output:
            return self.output
        if corpus in STDIN or (os.path.exists(corpus) and not (os.path.isfile(corpus) or os.path.isdir(corpus))):
            return "-"
        path = os.path.abspath(corpus)
        name = PurePath(path).name if os.path.isdir(path) else uncompressed_name(path).stem
        suffix = "classes" if self.classes else "bin" if self.layout in ("binary", "fasttext") else "vec"
        return ".".join(filter(None, (name, model, suffix)))


@dataclass(frozen=True, kw_only=True)
class Epochs(Resources):
    iter: int = integer(5, "Passes over the corpus.", 1)
    log: str | None = text(None, "Write one JSON object for each epoch, as it ends.")
    checkpoint: str | None = text(None, "Save the run here now and then, and on a signal. The same command resumes it.")
    checkpoint_seconds: float = number(300, "Time between checkpoints.", ABOVE_ZERO)

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.checkpoint, "without -checkpoint", "checkpoint_seconds")
