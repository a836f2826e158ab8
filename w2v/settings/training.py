"""The flags that trainers share. Each inherits `Training`, and any other class here whose flags it supports."""

import os
from pathlib import PurePath
from typing import ClassVar

from w2v.errors import UsageError
from w2v.settings.corpus import Columns, Reading, Source, Tokenizing
from w2v.settings.flags import ABOVE_ZERO, Group, choice, integer, number, switch, text
from w2v.settings.general import LONGEST_WINDOW, STDIN, Messages, Resources, uncompressed_name
from w2v.settings.suffixes import BY_SUFFIX, VECTOR_FORMATS, format_for, usual_suffix


def default_path(corpus: str, suffix: str) -> str:
    """Return a result's name in the current folder, made from that of `corpus`, or `-` if that is a stream."""
    if corpus in STDIN or (os.path.exists(corpus) and not (os.path.isfile(corpus) or os.path.isdir(corpus))):
        return "-"
    path = os.path.abspath(corpus)
    name = PurePath(path).name if os.path.isdir(path) else uncompressed_name(path).stem
    return ".".join(filter(None, (name, suffix)))


class Training(Tokenizing, Messages, Columns, Resources, Source):
    """What every trainer has: a corpus, threads, and settings that its model records."""

    model: ClassVar[str]
    """The name by which a model file records the kind of model."""

    tokenize: bool = switch(
        Group.TOKENIZING, False,
        "Split raw text as w2v tokenize does. The model remembers how, and does the same to all text that it is given.",
        default_text="0, or as the model that the run starts from",
    )  # fmt: skip

    def check(self) -> None:
        super().check()
        rules = [name for name in Tokenizing.flags() if self.flags()[name].group is Group.TOKENIZING]
        self.refuse_idle(not self.tokenize, "without -tokenize 1", *rules)
        self.refuse_idle(self.tokenize and self.cells_are_words, "where each cell is one word", "tokenize")

    def other_inputs(self) -> dict[str, str]:
        """Return the files besides the corpus that the run reads, by the name of their flag."""
        files = {name: getattr(self, name) for name, flag in self.flags().items() if flag.reads and not flag.repeats}
        files |= {f"phrases {number}": path for number, path in enumerate(self.phrases, 1)}
        return {name: path for name, path in files.items() if path}

    def stored(self) -> dict[str, object]:
        """Return the flags that shape the model, which its file records and a checkpoint has to agree with."""
        stored = {name: getattr(self, name) for name, flag in self.flags().items() if flag.is_stored}
        return {"model": self.model, **stored}


class Epochs(Training):
    """The flags that the training loop reads, for a model that learns in passes over the corpus."""

    iter: int = integer(Group.TRAINING, 5, "Number of epochs, which are passes over the corpus.", 1, fasttext="epoch")
    log: str | None = text(Group.LONG_RUNS, None, "Write a line of JSON to this file after each epoch.")
    checkpoint: str | None = text(
        Group.LONG_RUNS, None,
        "Save the run to this file at intervals and when it is stopped. Running the same command again resumes it.",
    )  # fmt: skip
    checkpoint_seconds: float = number(Group.LONG_RUNS, 300, "Seconds between checkpoints.", ABOVE_ZERO)

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.checkpoint, "without -checkpoint", "checkpoint_seconds")


class Replicas(Epochs, Reading):
    """The flags of a model that can be trained as several copies, which are merged at intervals."""

    mpi: bool = switch(Group.HARDWARE, False, "Train as one rank of mpiexec or srun. Needs the mpi extra.")
    deterministic: bool = switch(
        Group.TRAINING, False,
        "Give the same result for the same seed and number of threads. Each thread then holds a copy of the model.",
    )  # fmt: skip

    def check(self) -> None:
        super().check()
        if self.deterministic and self.mpi:
            raise UsageError("-deterministic 1 cannot hold with -mpi 1, since MPI adds in any order; keep one")

    def stored(self) -> dict[str, object]:
        """Return the flags that shape the model. With `-deterministic 1`, `-threads` is one of them."""
        return super().stored() | ({"threads": self.asked_threads} if self.deterministic else {})

    @property
    def asked_threads(self) -> int:
        """The number that `-threads` gives, even above this machine's cores, or else `workers`."""
        return self.threads or self.workers


class WithVectors(Training, Reading):
    """The flags of a trainer that gives each word a vector, and can write the vectors, the model and the words."""

    size_flag: ClassVar[str] = "size"
    """The name of the flag that sets the size of a vector."""

    output: str | None = text(
        Group.OUTPUT, None, "Write the vectors to this file.", default_text="the corpus's name with .vec or .bin"
    )
    binary: bool = switch(Group.OUTPUT, False, "1 writes the binary format and 0 text, whatever the suffix of -output.")
    format: str | None = choice(
        Group.OUTPUT, None, "Format of -output. glove is text without a header, and native is the whole model.",
        *VECTOR_FORMATS, default_text=BY_SUFFIX,
    )  # fmt: skip
    save_model: str | None = text(
        Group.OUTPUT, None, "Also write the whole model: the vectors, counts, settings and all else that was learned."
    )
    seed: int = integer(
        Group.TRAINING, 1, "Seed of the random numbers. On one thread, the same seed gives the same result.", 0
    )

    def check(self) -> None:
        super().check()
        if self.format and "binary" in self.given and self.binary == (self.format in ("text", "glove", "projector")):
            raise UsageError(f"-binary {self.binary:d} contradicts -format {self.format}; keep one")

    @property
    def layout(self) -> str:
        """The format of the output: that of `-format` or `-binary`, or else the one that its suffix stands for."""
        if self.format or self.binary or "binary" in self.given:
            return self.format or ("binary" if self.binary else "text")
        return format_for(self.output or "", "text", "binary", "native", "npy", "projector")

    @property
    def buckets(self) -> int:
        """The number of hash buckets for n-grams, which is 0 without subwords."""
        return 0

    def vector_size(self, words: int) -> int:
        """Return the number of dimensions, for a vocabulary of `words` words besides </s>."""
        raise NotImplementedError


class VectorTraining(WithVectors):
    """The flags of a trainer whose main result is word vectors."""

    classes: int = integer(
        Group.OUTPUT, 0,
        "Group the words into this many classes by k-means, and write those instead of vectors. 0 writes vectors.", 0,
    )  # fmt: skip
    vectors: str = choice(
        Group.OUTPUT, "input", "Which vectors to write: the input vectors, the output (context) vectors, or their sum.",
        "input", "output", "sum",
    )  # fmt: skip
    size: int | str = integer(
        Group.MODEL, 100, "Dimensions of a vector. auto is the fourth root of the vocabulary's size.", 1, 10_000,
        words=("auto",), fasttext="dim",
    )  # fmt: skip
    window: int = integer(
        Group.MODEL, 5, "Greatest distance between a word and a word of its context.", 1, LONGEST_WINDOW, fasttext="ws"
    )

    def check(self) -> None:
        super().check()
        self.refuse_idle(self.classes > 0, "with -classes", "format")

    @property
    def layout(self) -> str:
        """The format of the output, which is `classes` if those are written instead of vectors."""
        return "classes" if self.classes else super().layout

    def stored(self) -> dict[str, object]:
        return super().stored() | {"vectors": self.vectors}

    def vector_size(self, words: int) -> int:
        return self.size if isinstance(self.size, int) else next(n for n in range(1, words + 1) if n**4 >= words)

    def output_path(self, corpus: str, model: str = "") -> str:
        """Return `-output`, or else the default name for this `corpus`."""
        suffix = usual_suffix(self.layout)
        return self.output or default_path(corpus, f"{model}.{suffix}" if model else suffix)


class ModelTraining(WithVectors):
    """The flags of a trainer whose main result is the whole model, with word vectors as a by-product."""

    output: str | None = text(Group.OUTPUT, None, "Also write the word vectors to this file.")
    save_model: str | None = text(
        Group.OUTPUT, None, "Write the model to this file.", default_text="the corpus's name, the command's, and .w2v"
    )
    save_vocab: str | None = text(Group.VOCABULARY, None, "Write the words and their counts to this file.")

    def check(self) -> None:
        super().check()
        self.refuse_idle(not self.output, "without -output", "binary", "format")
