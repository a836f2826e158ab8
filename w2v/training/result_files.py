"""What can be told of a run's result files before it trains: their size, and whether their names suit them."""

import os

from w2v import report
from w2v.errors import Error, UsageError
from w2v.formats import fasttext, model_file
from w2v.formats.loading import read_vector_file
from w2v.settings.general import Decoding, uncompressed_name
from w2v.settings.training import OutputSettings
from w2v.streams import open_input

_LEAST_BYTES_OF_A_VALUE = {"text": 9, "glove": 9, "binary": 4, "w2v": 4, "fasttext": 8, "classes": 0}
"""Text has six decimals and a space. fastText's file has two matrices with a row for each word."""
_WAYS_TO_SUFFIXES = {
    ".bin": "pass -binary 1 for the binary format",
    ".w2v": "a native model is written by -save-model",
    ".npy": "w2v convert makes a NumPy array of it",
    ".tsv": "w2v convert makes the Embedding Projector's files of it",
}


def least_bytes(layout: str, settings: OutputSettings, words: int) -> int:
    """Return a lower bound on the size of a result. fastText's file holds a row for every bucket, used or not."""
    buckets = settings.buckets if layout == "fasttext" else 0
    return settings.vector_size(words) * (words * _LEAST_BYTES_OF_A_VALUE[layout] + 4 * buckets)


def warn_of_misleading_names(settings: OutputSettings) -> None:
    """Warn if the suffix of a result stands for another format. As in the C tool, only flags choose the format."""
    suffix = uncompressed_name(settings.output or "").suffix.lower()
    format_is_chosen = bool(settings.classes or settings.given & {"binary", "format"})
    if suffix in _WAYS_TO_SUFFIXES and not (suffix == ".bin" and format_is_chosen):
        content = "classes" if settings.classes else f"vectors in the {settings.layout} format"
        report.warning(f"{settings.output} will hold {content}, whatever its suffix; {_WAYS_TO_SUFFIXES[suffix]}")
    if uncompressed_name(settings.save_model or "").suffix.lower() in (".bin", ".vec", ".npy", ".tsv"):
        report.warning(
            f"{settings.save_model} will hold a native model, which only w2v opens; -output writes for other tools"
        )


def refuse_lossy_default(path: str, settings: OutputSettings) -> None:
    """Refuse a default name that is the name of a model, unless the result will hold as much as that does."""
    if os.path.exists(path) and _holds_more(path, settings):
        raise UsageError(
            f"the result's default name is {path}, which is a model and holds more than the result would; "
            "name the result with -output"
        )


def _holds_more(path: str, settings: OutputSettings) -> bool:
    try:
        with report.withheld_warnings():
            _, format, stored = read_vector_file(path, Decoding(encoding_errors="replace"), 1)
    except Error:
        return _starts_like_a_model(path)
    if format == settings.layout == "fasttext":
        return bool(stored["maxn"]) and not settings.buckets
    return format in ("w2v", "fasttext")


def _starts_like_a_model(path: str) -> bool:
    """Recognise the models that w2v cannot open, such as fastText's classifiers and those of a later release."""
    try:
        with open_input(path) as source:
            return source.read(len(model_file.SIGNATURE)).startswith((model_file.SIGNATURE, fasttext.SIGNATURE))
    except Error:
        return False
