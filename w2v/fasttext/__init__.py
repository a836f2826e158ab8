"""fastText's Python module, on w2v: `import w2v.fasttext as fasttext`."""

from collections.abc import Mapping
from typing import Any

from w2v.api.embeddings import Path, file_name
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import UsageError
from w2v.fasttext import util
from w2v.fasttext.model import FastText, as_value_errors, running, tokenize
from w2v.formats.loading import read_model
from w2v.models.classifier.flags import Supervised
from w2v.models.word2vec.flags import FastTextSettings
from w2v.settings.general import Decoding

__all__ = ["BOW", "EOS", "EOW", "FastText", "load_model", "tokenize", "train_supervised", "train_unsupervised", "util"]

EOS, BOW, EOW = SENTENCE_END, "<", ">"
_ALIASES = {
    "label_prefix": "label", "pretrained_vectors": "init", "autotuneValidationFile": "autotune_validation",
    "autotuneMetric": "autotune_metric", "autotunePredictions": "autotune_predictions",
    "autotuneDuration": "autotune_duration", "autotuneModelSize": "autotune_modelsize",
}  # fmt: skip


def load_model(path: Path) -> FastText:
    """Open a `.bin` or `.ftz`, or any other model that w2v reads."""
    with as_value_errors():
        return FastText(read_model(file_name(path), Decoding(encoding_errors="replace")))


def train_supervised(input: Path, **flags: Any) -> FastText:
    """Train a classifier. The keywords are the flags of `w2v supervised`, or their names in fastText's module."""
    from w2v.models.classifier.run import run_supervised

    with as_value_errors():
        settings = Supervised.parse(_flags(input, flags))
    with running(settings.debug):
        return FastText(run_supervised(settings))


def train_unsupervised(input: Path, model: str = "skipgram", **flags: Any) -> FastText:
    """Train word vectors. The keywords are the flags of `w2v skipgram`, or their names in fastText's module."""
    from w2v.models.word2vec.run import run_fasttext

    with as_value_errors():
        if model not in ("skipgram", "cbow"):
            raise UsageError(f"model takes skipgram or cbow, not {model!r}")
        settings = FastTextSettings.parse(_flags(input, flags))
    with running(settings.debug):
        return FastText(run_fasttext(settings, [], cbow=model == "cbow"))


def _flags(input: Path, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return keywords as flags. To fastText, an empty string is no file."""
    flags = {_ALIASES.get(name, name): value for name, value in keywords.items() if value != ""}
    return {"input": file_name(input), **flags}
