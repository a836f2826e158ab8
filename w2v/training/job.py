"""The files of one training run, which are all checked before any work and all put in place together after it."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, BinaryIO, Generic, TypeVar

from w2v import report
from w2v.corpus.blocks import file_blocks, sentence_blocks
from w2v.corpus.vocabulary import Vocabulary, frequent_words, read_vocabulary
from w2v.errors import Error, UsageError
from w2v.formats import model_file
from w2v.formats.fasttext import parts as fasttext_parts
from w2v.formats.fasttext.file import write_fasttext
from w2v.formats.loading import read_model
from w2v.formats.model_file import write_model
from w2v.formats.output import Output, Outputs, require_disk_space
from w2v.formats.word2vec import write_classes, write_vectors
from w2v.learner import Record
from w2v.model import Model
from w2v.settings.corpus import Counting
from w2v.settings.general import Decoding, refuse_shared_stdin, uncompressed_name
from w2v.settings.training import ModelTraining, Training, VectorTraining, WithVectors, default_path
from w2v.streams import open_input
from w2v.training.engines import choose_counter
from w2v.vectors.clustering import classes

T = TypeVar("T")

_MIN_BYTES_PER_VALUE = {"text": 9, "glove": 9, "binary": 4, "w2v": 4, "fasttext": 8, "classes": 0}
"""Text has six decimals and a space. fastText's file has two matrices with a row for each word."""
_ADVICE_BY_SUFFIX = {
    ".bin": "pass -binary 1 for the binary format",
    ".w2v": "a native model is written by -save-model",
    ".npy": "w2v convert makes a NumPy array of it",
    ".tsv": "w2v convert makes the Embedding Projector's files of it",
}


class Job(ExitStack, Generic[T]):
    """A `with` block around a run of any kind. It opens the text, and writes the results that the run names with `add`.

    The text is `paths`, or else `sentences`. Every result is written from one `T`, which for most runs is the `Model`.
    A Python caller may set the three attributes below before the run starts.
    """

    on_epoch: Callable[[Record, Model], bool] | None = None
    """Gets each epoch's record and the model, whose arrays are still in training, and returns whether to go on."""
    init: Model | None = None
    """Takes the place of the file of `-init`, which is then only a name for messages."""
    valid: Iterable[Iterable[object]] | None = None
    """Token lists that take the place of the file of `-valid` in the same way."""

    def __init__(
        self,
        settings: Training,
        paths: Sequence[str],
        sentences: Iterable[Iterable[object]] = (),
    ) -> None:
        super().__init__()
        self._results: list[tuple[Output, Callable[[BinaryIO, T], None]]] = []
        self.blocks = self.reading(file_blocks(paths, settings) if paths else sentence_blocks(sentences))
        other_inputs = settings.other_inputs()
        corpora = {f"corpus {number}" if paths[1:] else "the corpus": path for number, path in enumerate(paths, 1)}
        refuse_shared_stdin(**corpora, **{settings.spelled(name): path for name, path in other_inputs.items()})
        self.outputs = self.enter_context(Outputs([*paths, *other_inputs.values()]))
        self.outputs.after_commit.append(self._summarize)

    def reading(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Return `blocks`, and close the file behind them when the run ends, even if that is before their end."""
        if isinstance(blocks, Generator):
            self.callback(blocks.close)
        return blocks

    def valid_blocks(self, path: str, settings: Counting) -> Iterator[bytes]:
        """Return the text of `-valid`, whose value is `path`."""
        return self.reading(file_blocks([path], settings) if self.valid is None else sentence_blocks(self.valid))

    def add(
        self, path: str | None, write: Callable[[BinaryIO, T], None], may_replace: str | None = None
    ) -> Output | None:
        """Name a file that `write` will make from the finished model, and check it now. No `path` means no file."""
        if not path:
            return None
        output = self.outputs.add(path, may_replace=may_replace)
        self._results.append((output, write))
        return output

    def write(self, model: T) -> T:
        """Write every result, and return the model. The files appear when the `with` block ends."""
        for output, write in self._results:
            with report.meter(f"Writing {output.name}"), output.open() as stream:
                write(stream, model)
        return model

    def _summarize(self) -> None:
        if self._results:
            report.summary(f"Wrote {', '.join(output.name for output, _ in self._results)}")


class VectorJob(Job[Model]):
    """A run that makes word vectors. Its results are `output`, `-save-model` and `-save-vocab`, each if it is given."""

    def __init__(
        self,
        settings: WithVectors,
        paths: Sequence[str],
        output: str | None,
        sentences: Iterable[Iterable[object]] = (),
    ) -> None:
        inputs = settings.other_inputs()
        super().__init__(settings, paths, sentences)
        self.count = choose_counter(settings, paths)
        self._settings = settings
        self.writes_vectors = output is not None
        self.keeps_model = bool(settings.save_model) or output is None
        """Whether the whole model outlives the run, in a file or with a Python caller."""
        self._vectors = self.add(output, self._write_vectors, inputs.get("init"))
        self._model = self.add(settings.save_model, write_model, inputs.get("init"))
        self.add(settings.save_vocab, _write_vocabulary, settings.read_vocab)
        _warn_of_misleading_names(settings)
        if "init" not in inputs:
            self.check_results(settings)

    def check_results(self, settings: WithVectors) -> None:
        """Refuse results that would replace a model or cannot fit. A run with `-init` calls this once that is read."""
        if self._vectors and self._vectors.file and not settings.output:
            _refuse_lossy_default(self._vectors.path, settings)
        self.require_disk_space(settings, 1)

    def require_disk_space(self, settings: WithVectors, words: int) -> None:
        """Refuse now, and not after the last epoch, if the results for so many words cannot fit on their disks."""
        layouts = ((self._vectors, settings.layout), (self._model, "w2v"))
        sizes = {output: _min_bytes(layout, settings, words) for output, layout in layouts if output}
        holds_buckets = self._vectors and settings.layout == "fasttext" and settings.buckets
        require_disk_space(
            sizes,
            settings.remedy(["bucket", "size"])
            if holds_buckets
            else settings.remedy(["size", "topics"], ["min_count"]),
        )

    def _write_vectors(self, stream: BinaryIO, model: Model) -> None:
        if isinstance(self._settings, VectorTraining) and self._settings.classes:
            write_classes(stream, model.words, classes(model.vectors, self._settings.classes))
        elif self._settings.layout == "fasttext":
            write_fasttext(stream, model)
        else:
            write_vectors(stream, model, self._settings.layout, self._settings.workers)


def run_command(
    settings: VectorTraining, arguments: Sequence[str], train: Callable[[Any, VectorJob], Model], name: str = ""
) -> None:
    """Run a command that trains word vectors with `train`. `name` goes into the default name of the output."""
    paths = settings.corpus_paths(arguments)
    if settings.save_vocab and not settings.output and not settings.save_model:
        training_only = ("init", "valid", "log", "checkpoint", "deterministic")
        settings.refuse_idle(True, "when -save-vocab without -output stops after the vocabulary", *training_only)
        _save_vocabulary(settings, paths, settings.save_vocab)
    else:
        with VectorJob(settings, paths, settings.output_path(paths[0], name)) as job:
            train(settings, job)


def run_model_command(
    settings: ModelTraining, arguments: Sequence[str], train: Callable[[Any, VectorJob], Model]
) -> None:
    """Run a command whose main result is the whole model."""
    paths = settings.corpus_paths(arguments)
    settings = replace(settings, save_model=settings.save_model or default_path(paths[0], f"{settings.model}.w2v"))
    with VectorJob(settings, paths, settings.output) as job:
        train(settings, job)


def _save_vocabulary(settings: WithVectors, paths: Sequence[str], path: str) -> None:
    """Write only the vocabulary, as the C tool does for `-save-vocab` without `-output`."""
    blocks = file_blocks(paths, settings)
    with Outputs([*paths, *settings.other_inputs().values()]) as outputs:
        output = outputs.add(path, may_replace=settings.read_vocab)
        if settings.read_vocab:
            vocabulary = read_vocabulary(settings.read_vocab, settings)
        else:
            vocabulary = frequent_words(choose_counter(settings, paths)(blocks, settings.workers, None), settings)
        with output.open() as stream:
            vocabulary.write(stream)
    report.warning(f"wrote {output.name} and trained nothing, since -save-vocab is given without -output")


def _min_bytes(layout: str, settings: WithVectors, words: int) -> int:
    """Return a lower bound on the size of a result. fastText's file holds a row for every bucket, used or not."""
    buckets = settings.buckets if layout == "fasttext" else 0
    return settings.vector_size(words) * (words * _MIN_BYTES_PER_VALUE[layout] + 4 * buckets)


def _warn_of_misleading_names(settings: WithVectors) -> None:
    """Warn if the suffix of a result stands for another format. As in the C tool, only flags choose the format."""
    suffix = uncompressed_name(settings.output or "").suffix.lower()
    format_is_chosen = bool(settings.layout == "classes" or settings.given & {"binary", "format"})
    if suffix in _ADVICE_BY_SUFFIX and not (suffix == ".bin" and format_is_chosen):
        content = "classes" if settings.layout == "classes" else f"vectors in the {settings.layout} format"
        report.warning(f"{settings.output} will hold {content}, whatever its suffix; {_ADVICE_BY_SUFFIX[suffix]}")
    if uncompressed_name(settings.save_model or "").suffix.lower() in (".bin", ".vec", ".npy", ".tsv"):
        report.warning(
            f"{settings.save_model} will hold a native model, which only w2v opens; -output writes for other tools"
        )


def _refuse_lossy_default(path: str, settings: WithVectors) -> None:
    """Refuse a default name that is the name of a model, unless the result will hold as much as that does."""
    if os.path.exists(path) and _holds_more(path, settings):
        raise UsageError(
            f"the result's default name is {path}, which is a model and holds more than the result would; "
            "name the result with -output"
        )


def _holds_more(path: str, settings: WithVectors) -> bool:
    """Return whether `path` is a model that holds more than the vectors of a run with these settings would."""
    try:
        with report.withheld_warnings():
            model = read_model(path, Decoding(encoding_errors="replace"), 1)
    except Error:
        return _starts_like_a_model(path)
    if model.format == settings.layout == "fasttext" and "dictionary" not in model.arrays:
        return model.has_subwords and not settings.buckets
    return model.format in ("w2v", "fasttext")


def _starts_like_a_model(path: str) -> bool:
    """Recognise the models that w2v cannot open, such as damaged ones and those of a later release."""
    try:
        with open_input(path) as source:
            return source.read(len(model_file.SIGNATURE)).startswith((model_file.SIGNATURE, fasttext_parts.SIGNATURE))
    except Error:
        return False


def _write_vocabulary(stream: BinaryIO, model: Model) -> None:
    Vocabulary(model.words, model.counts).write(stream)
