"""The files of one training run: all checked before any work, and all put in place together after it."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, BinaryIO

from w2v import report
from w2v.corpus.blocks import file_blocks, sentence_blocks
from w2v.corpus.vocabulary import Vocabulary, frequent_words, read_vocabulary
from w2v.formats.fasttext import write_fasttext
from w2v.formats.model import Model
from w2v.formats.model_file import write_model
from w2v.formats.output import Output, Outputs, require_room
from w2v.formats.word2vec import write_classes, write_vectors
from w2v.settings.flags import spelling
from w2v.settings.general import refuse_shared_stdin
from w2v.settings.training import OutputSettings
from w2v.training.engines import choose_counter
from w2v.training.result_files import least_bytes, refuse_lossy_default, warn_of_misleading_names
from w2v.vectors.clustering import classes

Writer = Callable[[BinaryIO, Model], None]


class Job(ExitStack):
    """A `with` block around a run. The text is `paths`, or else `sentences`; `output` may be None."""

    def __init__(
        self,
        settings: OutputSettings,
        paths: Sequence[str],
        output: str | None,
        sentences: Iterable[Iterable[object]] = (),
    ) -> None:
        super().__init__()
        self._settings = settings
        self._results: list[tuple[Output, Writer]] = []
        self.blocks = self.reading(file_blocks(paths, settings) if paths else sentence_blocks(sentences))
        self.count = choose_counter(settings, paths)
        others = settings.other_inputs()
        corpora = {f"corpus {number}" if paths[1:] else "the corpus": path for number, path in enumerate(paths, 1)}
        refuse_shared_stdin(**corpora, **{spelling(name): path for name, path in others.items()})
        self.outputs = self.enter_context(Outputs([*paths, *others.values()]))
        self.outputs.after_commit.append(self._summarize)
        self.writes_vectors = output is not None
        self._vectors = self.add(output, self._write_vectors, others.get("init"))
        self._model = self.add(settings.save_model, write_model, others.get("init"))
        self.add(settings.save_vocab, _write_vocabulary, settings.read_vocab)
        warn_of_misleading_names(settings)
        if "init" not in others:
            self.check_results(settings)

    def reading(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Return `blocks`, and close the file behind them when the run ends, even if that is before their end."""
        if isinstance(blocks, Generator):
            self.callback(blocks.close)
        return blocks

    def add(self, path: str | None, write: Writer, may_replace: str | None = None) -> Output | None:
        """Add one more file to make from the finished model, if a `path` is given."""
        if not path:
            return None
        output = self.outputs.add(path, may_replace=may_replace)
        self._results.append((output, write))
        return output

    def check_results(self, settings: OutputSettings) -> None:
        """Refuse results that would replace a model or cannot fit. A run with `-init` calls this once that is read."""
        if self._vectors and self._vectors.file and not settings.output:
            refuse_lossy_default(self._vectors.path, settings)
        self.require_room(settings, 1)

    def require_room(self, settings: OutputSettings, words: int) -> None:
        """Refuse now, and not after the last epoch, if the results for so many words cannot fit on their disks."""
        layouts = ((self._vectors, "classes" if settings.classes else settings.layout), (self._model, "w2v"))
        sizes = {output: least_bytes(layout, settings, words) for output, layout in layouts if output}
        holds_buckets = self._vectors and settings.layout == "fasttext" and settings.buckets
        require_room(sizes, "lower -bucket or -size" if holds_buckets else "lower -size or raise -min-count")

    def write(self, model: Model) -> Model:
        for output, write in self._results:
            with report.meter(f"Writing {output.name}"), output.open() as stream:
                write(stream, model)
        return model

    def _write_vectors(self, stream: BinaryIO, model: Model) -> None:
        if self._settings.classes:
            write_classes(stream, model.words, classes(model.vectors, self._settings.classes))
        elif self._settings.layout == "fasttext":
            write_fasttext(stream, model)
        else:
            write_vectors(stream, model.words, model.vectors, self._settings.layout)

    def _summarize(self) -> None:
        if self._results:
            report.summary(f"Wrote {', '.join(output.name for output, _ in self._results)}")


def _write_vocabulary(stream: BinaryIO, model: Model) -> None:
    Vocabulary(model.words, model.counts).write(stream)


def run_command(
    settings: OutputSettings, arguments: Sequence[str], train: Callable[[Any, Job], Model], name: str = ""
) -> None:
    """What a training command does. `name` goes into the default name of the output."""
    paths = settings.corpus_paths(arguments)
    if settings.save_vocab and not settings.output and not settings.save_model:
        training_only = ("init", "valid", "log", "checkpoint", "deterministic")
        settings.refuse_idle(True, "when -save-vocab without -output stops after the vocabulary", *training_only)
        _save_vocabulary(settings, paths, settings.save_vocab)
    else:
        with Job(settings, paths, settings.output_path(paths[0], name)) as job:
            train(settings, job)


def _save_vocabulary(settings: OutputSettings, paths: Sequence[str], path: str) -> None:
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
