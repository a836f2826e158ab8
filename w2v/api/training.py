"""Training from Python, through the same code as the commands."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, overload

from w2v import report
from w2v.api.embeddings import Embeddings, Path, model_of
from w2v.api.loading import python_object
from w2v.corpus.blocks import has_fields
from w2v.corpus.scratch import closing_scratch_files
from w2v.engines.mpi.ranks import world
from w2v.errors import UsageError
from w2v.learner import Record
from w2v.model import Model
from w2v.models import KINDS
from w2v.settings.training import Epochs, Training, WithVectors
from w2v.training.job import Job, VectorJob

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from w2v.api.keywords import Flags
    from w2v.api.language import LanguageModel, NeuralLanguageModel

Text = Path | Iterable[Path] | Iterable[Iterable[object]]
Valid = Path | Iterable[Iterable[object]] | None
OnEpoch = Callable[[Record, Any], object] | None

_GENSIM_KEYWORDS = {
    "vector_size": "size", "sg": "cbow, with 0 for skip-gram", "epochs": "iter", "workers": "threads",
    "max_final_vocab": "max_vocab", "max_vocab_size": "max_vocab", "min_n": "minn", "max_n": "maxn",
    "callbacks": "on_epoch", "compute_loss": "on_epoch, whose record has the loss", "num_topics": "topics",
    "passes": "iter", "random_state": "seed",
}  # fmt: skip


@overload
def train(corpus: Text, *, model: Literal["lm"], **flags: "Unpack[Flags]") -> "LanguageModel": ...  # type: ignore[overload-overlap]
@overload
def train(
    corpus: Text, *, model: Literal["nnlm"], init: Path | Embeddings | None = None, valid: Valid = None,
    on_epoch: OnEpoch = None, **flags: "Unpack[Flags]",
) -> "NeuralLanguageModel": ...  # fmt: skip
@overload
def train(
    corpus: Text, *, model: str = "word2vec", init: Path | Embeddings | None = None, valid: Valid = None,
    on_epoch: OnEpoch = None, **flags: "Unpack[Flags]",
) -> Embeddings: ...  # fmt: skip
def train(
    corpus: Text, *, model: str = "word2vec", init: Path | Embeddings | None = None, valid: Valid = None,
    on_epoch: OnEpoch = None, **flags: "Unpack[Flags]",
) -> "Embeddings | LanguageModel":  # fmt: skip
    """Train on files and folders, or on an iterable of token lists, which is read once.

    Flags are those of the model's command, as keywords: `min_count=5`. No file is written unless a flag names one, and
    nothing is printed unless `debug` is given. `on_epoch` gets each line of the log and a copy of the vectors so far,
    and ends the run by returning False. With `mpi=1` every rank calls this and gets the vectors, and only rank 0's
    corpus and flags count.
    """
    settings, trainer = _settings(model, {**flags, "init": _named(init, "init"), "valid": _named(valid, "valid")})
    if on_epoch is not None and not (callable(on_epoch) and isinstance(settings, Epochs)):
        raise UsageError(
            f"{model} has no epochs" if callable(on_epoch) else "on_epoch takes a function of two arguments"
        )
    if not isinstance(init, Embeddings | str | os.PathLike | None):
        raise UsageError(f"init takes a path or Embeddings, not a {type(init).__name__}")
    if not isinstance(valid, Iterable | os.PathLike | None):
        raise UsageError(f"valid takes a path or an iterable of token lists, not a {type(valid).__name__}")
    messages = report.showing_in_thread(settings.debug) if "debug" in settings.given else nullcontext()

    def text() -> tuple[list[str], Iterable[Iterable[object]]]:
        paths, sentences = _paths_or_sentences(corpus)
        settings.refuse_idle(not paths, "on token lists, which are no table", "column")
        return paths, sentences

    if not isinstance(settings, WithVectors):
        from w2v.api.language import ngram_model

        with messages, Job[Any](settings, *text()) as job:  # Its scratch files live as long as the result.
            return ngram_model(trainer(settings, job))

    def run() -> Model:
        paths, sentences = text()
        with VectorJob(settings, paths, settings.output, sentences) as job:
            job.init = model_of(init) if isinstance(init, Embeddings) else None
            job.valid = None if isinstance(valid, str | os.PathLike) else valid
            if on_epoch:
                job.on_epoch = lambda record, live: _goes_on(
                    on_epoch(record, python_object(job.with_tokenizer(copy.deepcopy(live))))
                )
            trained: Model = trainer(settings, job)
            return trained

    with messages, closing_scratch_files():
        return python_object(world().run(run, world().follow) if getattr(settings, "mpi", False) else run())


def _settings(model: object, flags: dict[str, object]) -> tuple[Training, Callable[[Any, Any], Any]]:
    """Return a model's checked settings and its trainer."""
    kind = KINDS.get(str(model))
    if not (kind and kind.flags and kind.trainer):
        offered = " or ".join(name for name, each in KINDS.items() if each.flags)
        raise UsageError(f"model takes {offered}, not {model!r}")
    for name in flags.keys() & _GENSIM_KEYWORDS.keys():
        raise UsageError(f"{name} is gensim's keyword; here it is {_GENSIM_KEYWORDS[name]}")
    if flags.get("train"):
        raise UsageError("pass the corpus as the first argument, not as train=")
    given = {name: value for name, value in flags.items() if value is not None or name not in ("init", "valid")}
    return kind.load(kind.flags).parse(given), kind.load(kind.trainer)


def _named(value: object, keyword: str) -> object:
    """Return a path as it is, and for an object in memory the name by which messages call it."""
    return value if isinstance(value, str | os.PathLike | None) else f"<{keyword}>"


def _goes_on(answer: object) -> bool:
    """Return whether to go on after `on_epoch`.

    A function without a `return` gives None, which does not end the run.
    """
    return answer is None or bool(answer)


def _paths_or_sentences(corpus: Any) -> tuple[list[str], Iterable[Iterable[object]]]:
    """Return the corpus as paths or as sentences, which its first item decides, and refuse what is neither."""
    expected = f"the corpus is a {type(corpus).__name__}; pass a path, several paths, or an iterable of token lists"
    if has_fields(corpus):
        raise UsageError(f'{expected}, such as (text.split() for text in corpus["text"])')
    try:
        items: Iterator[Any] = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    except TypeError:
        raise UsageError(expected) from None
    first = next(items, ())
    if not isinstance(first, str | os.PathLike):
        return [], chain([first], items)
    if isinstance(first, str) and first is not corpus and len(first.split()) > 1 and not os.path.exists(first):
        raise UsageError(f"{first[:60]!r} is no file; pass each sentence as a list of tokens, such as line.split()")
    paths = [first, *items]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UsageError(f"the corpus starts with the path {first!r}, but not all of it is paths; pass only one kind")
    return [os.fspath(path) for path in paths], ()
