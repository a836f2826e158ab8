"""The functions that train and load a model, in the module where fastText has them."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, TypeVar

from w2v.api.embeddings import Path
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import UsageError
from w2v.fasttext.arguments import Invalid, WrongType, as_float, as_int, as_path, as_value_errors
from w2v.fasttext.binding import loss_name, model_name
from w2v.fasttext.classifying import _Meter
from w2v.fasttext.loaded import tokenize
from w2v.fasttext.model import _FastText, running
from w2v.models.classifier.flags import Supervised
from w2v.models.word2vec.flags import FastTextSettings
from w2v.settings.flags import Settings, near_miss, spelling

__all__ = [
    "BOW", "EOS", "EOW", "_FastText", "_Meter", "cbow", "load_model", "loss_name", "model_name", "skipgram",
    "supervised", "tokenize", "train_supervised", "train_unsupervised",
]  # fmt: skip

S = TypeVar("S", bound=Settings)

EOS, BOW, EOW = SENTENCE_END, "<", ">"
_POSITIONS = (
    "lr", "dim", "ws", "epoch", "minCount", "minCountLabel", "minn", "maxn", "neg", "wordNgrams", "loss", "bucket",
    "thread", "lrUpdateRate", "t", "label", "verbose", "pretrainedVectors", "seed", "autotuneValidationFile",
    "autotuneMetric", "autotunePredictions", "autotuneDuration", "autotuneModelSize",
)  # fmt: skip
"""The order in which fastText's trainers take their settings."""
_FLAG_NAMES = {
    "label_prefix": "label", "pretrained_vectors": "init", "autotuneValidationFile": "autotune_validation",
    "autotuneMetric": "autotune_metric", "autotunePredictions": "autotune_predictions",
    "autotuneDuration": "autotune_duration", "autotuneModelSize": "autotune_modelsize",
}  # fmt: skip
"""The keywords that fastText's command line spells otherwise."""


def load_model(path: Path, *, mmap: bool = False) -> _FastText:
    """Open a `.bin` or `.ftz`, or any other model that w2v reads.

    With `mmap`, the file is mapped, so that processes share one copy of it, and the model pickles as its path.
    """
    return _FastText(as_path("path", path), mmap=mmap)


def train_supervised(input: Path, *values: Any, **flags: Any) -> _FastText:
    """Train a classifier. It takes fastText's arguments, and as keywords the other flags of `w2v supervised`."""
    from w2v.models.classifier.run import run_supervised

    keywords = _named(input, values, flags)
    settings = _parsed(Supervised, keywords)
    with running(settings.debug):
        return _FastText._trained(run_supervised(settings), keywords | {"thread": settings.workers})


def train_unsupervised(input: Path, model: str = "skipgram", *values: Any, **flags: Any) -> _FastText:
    """Train word vectors. It takes fastText's arguments, and as keywords the other flags of `w2v skipgram`."""
    from w2v.models.word2vec.run import run_fasttext

    if model not in ("skipgram", "cbow"):
        raise Invalid(f"model takes skipgram or cbow, not {model!r}")
    keywords = _named(input, values, flags)
    settings = _parsed(FastTextSettings, keywords)
    with running(settings.debug):
        trained = run_fasttext(settings, [], cbow=model == "cbow")
    return _FastText._trained(trained, keywords | {"thread": settings.workers})


def _retired(*values: Any, **keywords: Any) -> NoReturn:
    """Refuse, as fastText has done since 2019."""
    raise Invalid("cbow, skipgram and supervised are gone from fastText; call train_unsupervised or train_supervised")


cbow = skipgram = supervised = _retired


def _named(input: Path, values: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return all arguments of a trainer as keywords."""
    if len(values) > len(_POSITIONS):
        raise WrongType(f"a trainer takes at most {len(_POSITIONS)} settings by position, not {len(values)}")
    named = {"input": as_path("input", input), **dict(zip(_POSITIONS, values, strict=False))}
    if twice := named.keys() & keywords.keys():
        raise WrongType(f"multiple values for argument {min(twice)!r}")
    return {**named, **keywords}


def _parsed(settings: type[S], keywords: Mapping[str, Any]) -> S:
    """Return checked settings. To fastText, an empty string is no file. `thread=0` stands for the default."""
    flags = {}
    for keyword, value in keywords.items():
        try:
            name, flag = settings.find(spelling(flag_name := _FLAG_NAMES.get(keyword, keyword)))
        except UsageError:
            hint = near_miss(keyword, _POSITIONS).replace("; -help lists them", "")
            raise WrongType(f"unexpected keyword argument {keyword!r}{hint}") from None
        if value is not None and keyword in _POSITIONS and flag.kind in (int, float):
            value = (as_int if flag.kind is int else as_float)(keyword, value)
        if value != (0 if name == "threads" else ""):
            flags[flag_name] = value
    with as_value_errors():
        return settings.parse(flags)
