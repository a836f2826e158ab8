"""The files of one training run, which are all checked before any work and all put in place together after it."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, Generic, TypeVar, cast

from w2v import report
from w2v.corpus.blocks import file_blocks, file_texts, sentence_blocks, whole_word_blocks
from w2v.corpus.counting import Counter
from w2v.corpus.vocabulary import Vocabulary, frequent_words, read_vocabulary
from w2v.errors import UsageError
from w2v.formats.output import Output, Outputs, require_disk_space
from w2v.formats.replacing import stored_model
from w2v.formats.saving import Options, VectorOutput
from w2v.learner import Record
from w2v.model import Model
from w2v.settings.corpus import Counting
from w2v.settings.general import refuse_shared_stdin
from w2v.settings.suffixes import format_for
from w2v.settings.training import ModelTraining, Training, VectorTraining, WithVectors, default_path
from w2v.text.tokenizer import Pipeline, Rules
from w2v.training.engines import choose_counter

T = TypeVar("T")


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
        self._results: list[tuple[Output, Callable[[T], None]]] = []
        self._settings, self._paths = settings, paths
        self.blocks = self._blocks(paths, sentences)
        other_inputs = settings.other_inputs()
        corpora = {f"corpus {number}" if paths[1:] else "the corpus": path for number, path in enumerate(paths, 1)}
        refuse_shared_stdin(**corpora, **{settings.spelled(name): path for name, path in other_inputs.items()})
        self.outputs = self.enter_context(Outputs([*paths, *other_inputs.values()]))
        self.outputs.after_commit.append(self._summarize)
        self.tokenizer = Pipeline(Rules.read(settings)) if settings.tokenize else None

    def inherit_tokenizer(self, model: Model) -> None:
        """Tokenize as `model` does, if it does. A run that starts from a model calls this before it reads its text."""
        if not model.tokenizer:
            return
        settings, theirs = self._settings, model.tokenizer.rules
        own = {"tokenize": settings.tokenize} | (self.tokenizer.rules._asdict() if self.tokenizer else {})
        for name, value in {"tokenize": True, **theirs._asdict()}.items():
            if name in settings.given and own.get(name, value) != value:
                flag = settings.spelled(name)
                raise UsageError(f"{model.name} was trained with another {flag}, which cannot change; leave {flag} out")
        self.tokenizer = Pipeline(
            theirs._replace(split_sentences=theirs.split_sentences and not settings.lines_are_documents)
        )

    @property
    def remembered(self) -> dict[str, Any]:
        """The settings by which a model of this run remembers how its text was tokenized."""
        return {"tokenize": self.tokenizer.rules._asdict()} if self.tokenizer else {}

    def with_tokenizer(self, model: Model) -> Model:
        """Return the model with the settings that are `remembered`."""
        return replace(model, settings={**model.settings, **self.remembered}) if self.tokenizer else model

    def _blocks(self, paths: Sequence[str], sentences: Iterable[Iterable[object]]) -> Iterator[bytes]:
        """Return the text of `paths`, or else of `sentences`. Until it is read, the tokenizer may still change."""
        plain = file_blocks(paths, self._settings) if paths else sentence_blocks(sentences)

        def blocks() -> Iterator[bytes]:
            if self.tokenizer:  # Blocks would cut a long run of Chinese short, as if it were an overlong word.
                texts = file_texts(paths, self._settings) if paths else map(bytes.decode, plain)
                yield from whole_word_blocks(self.tokenizer.run(texts))
            else:
                yield from plain

        return self.reading(blocks())

    def reading(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Return `blocks`, and close the file behind them when the run ends, even if that is before their end."""
        if isinstance(blocks, Generator):
            self.callback(blocks.close)
        return blocks

    def valid_blocks(self, path: str) -> Iterator[bytes]:
        """Return the text of `-valid`, whose value is `path`."""
        return self._blocks([path], ()) if self.valid is None else self._blocks([], self.valid)

    def add(
        self,
        path: str | None,
        write: Callable[[BinaryIO, T], None],
        may_replace: str | None = None,
        format: str | None = None,
    ) -> Output | None:
        """Name a file that `write` will make from the finished model, and check it now. No `path` means no file."""
        if not path:
            return None
        output = self.outputs.add(path, format, may_replace=may_replace)

        def write_file(model: T) -> None:
            with output.open() as stream:
                write(stream, model)

        self._results.append((output, write_file))
        return output

    def write(self, model: T) -> T:
        """Write every result, and return the model. The files appear when the `with` block ends."""
        if isinstance(model, Model):
            model = cast(T, self.with_tokenizer(model))
        for output, write in self._results:
            with report.meter(f"Writing {output.name}"):
                write(model)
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
        super().__init__(settings, paths, sentences)
        self._saved: list[VectorOutput] = []
        self._has_default_name = bool(output and not settings.output)
        self._default_model = default_path(paths[0], "w2v") if self._has_default_name else "-"
        init = settings.other_inputs().get("init")
        if output:
            self._save(settings, output, settings.layout, init)
        if settings.save_model:
            self._save(settings, settings.save_model, format_for(settings.save_model, "native"), init)
        self.add(settings.save_vocab, _write_vocabulary, settings.read_vocab, "lines")
        if not init:
            self.check_results(settings)

    @property
    def count(self) -> Counter:
        """What counts the words. Under `-mpi 1`, text that is tokenized is read by rank 0 alone."""
        return choose_counter(cast(Counting, self._settings), () if self.tokenizer else self._paths)

    @property
    def keeps_model(self) -> bool:
        """Whether the whole model outlives the run, in a file or with a Python caller who names no output."""
        return not self._saved or any(saved.keeps_model for saved in self._saved)

    def check_results(self, settings: WithVectors) -> None:
        """Complete and check the results that depend on `-init`. A run with `-init` calls this once that is read.

        A run that names no output also writes the model if it has subwords or a tokenizer, which vectors do not hold.
        """
        if self._has_default_name:
            _refuse_lossy_default(self._saved[0], settings)
        if self._default_model != "-" and (settings.buckets or self.tokenizer) and not self.keeps_model:
            _refuse_lossy_default(self._save(settings, self._default_model, "native"), settings)
        self.require_disk_space(settings, 1)

    def require_disk_space(self, settings: WithVectors, words: int) -> None:
        """Refuse now, and not after the last epoch, if the results for a vocabulary of `words` cannot fit on disk."""
        size = settings.vector_size(words)
        sizes = {saved.output: saved.least_bytes(words, size, settings.buckets) for saved in self._saved}
        if settings.buckets and any(saved.format == "fasttext" for saved in self._saved):
            require_disk_space(sizes, settings.remedy(["bucket", "size"]))
        else:
            require_disk_space(sizes, settings.remedy([settings.size_flag], ["min_count"]))

    def _summarize(self) -> None:
        super()._summarize()
        if self.tokenizer and not self.keeps_model:
            report.summary("Plain vectors do not remember -tokenize; a model from -save-model does")

    def _save(self, settings: WithVectors, path: str, format: str, may_replace: str | None = None) -> VectorOutput:
        saved = VectorOutput(self.outputs, path, format, may_replace)
        options = Options(settings.workers, settings.classes if isinstance(settings, VectorTraining) else 0)
        self._saved.append(saved)
        self._results.append((saved.output, partial(saved.write, options=options)))
        return saved


def run_command(
    settings: VectorTraining, paths: Sequence[str], train: Callable[[Any, VectorJob], Model], name: str = ""
) -> None:
    """Run a command that trains word vectors with `train`. `name` goes into the default name of the output."""
    if settings.save_vocab and not settings.output and not settings.save_model:
        training_only = ("init", "valid", "log", "checkpoint", "deterministic")
        settings.refuse_idle(True, "when -save-vocab without -output stops after the vocabulary", *training_only)
        _save_vocabulary(settings, paths, settings.save_vocab)
    else:
        with VectorJob(settings, paths, settings.output_path(paths[0], name)) as job:
            train(settings, job)


def run_model_command(settings: ModelTraining, paths: Sequence[str], train: Callable[[Any, VectorJob], Model]) -> None:
    """Run a command whose main result is the whole model."""
    if not settings.save_model and not (settings.output and settings.layout == "native"):
        settings = replace(settings, save_model=default_path(paths[0], f"{settings.model}.w2v"))
    with VectorJob(settings, paths, settings.output) as job:
        train(settings, job)


def _save_vocabulary(settings: WithVectors, paths: Sequence[str], path: str) -> None:
    """Write only the vocabulary, as the C tool does for `-save-vocab` without `-output`."""
    with VectorJob(replace(settings, save_vocab=None), paths, None) as job:
        output = job.outputs.add(path, "lines", may_replace=settings.read_vocab)
        if settings.read_vocab:
            vocabulary = read_vocabulary(settings.read_vocab, settings)
        else:
            vocabulary = frequent_words(job.count(job.blocks, settings.workers, None), settings)
        with output.open() as stream:
            vocabulary.write(stream)
    report.warning(f"wrote {output.name} and trained nothing, since -save-vocab is given without -output")


def _refuse_lossy_default(saved: VectorOutput, settings: WithVectors) -> None:
    """Refuse to replace a model that the user has not named, unless it is of the kind that this run makes."""
    old = stored_model(saved.output.path)
    if old and (old.kind, old.has_subwords) != (settings.model, bool(settings.buckets)):
        raise UsageError(
            f"the result's default name is {saved.output.path}, which holds another kind of model; "
            "name the result with -output"
        )


def _write_vocabulary(stream: BinaryIO, model: Model) -> None:
    Vocabulary(model.words, model.counts).write(stream)
