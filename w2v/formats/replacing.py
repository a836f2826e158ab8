"""The check that an output does not replace a model with a file that holds less."""

import os
from typing import NamedTuple

from w2v.errors import Error, UsageError
from w2v.formats import model_file
from w2v.formats.fasttext import parts
from w2v.model import CLASSIFIER
from w2v.streams import open_input

_HEAD_BYTES = 1 << 16


class StoredModel(NamedTuple):
    """What the header of a model file says of it."""

    format: str
    kind: str | None = None
    """None for a model that w2v cannot open, such as a damaged one or that of a later release."""
    has_subwords: bool = False


def stored_model(path: str) -> StoredModel | None:
    """Return what model the file at `path` is, or None if there is no file, or it holds no more than plain vectors."""
    if not os.path.isfile(path):
        return None
    try:
        with open_input(path) as source:
            head = source.peek(max(_HEAD_BYTES, model_file.header_end(source.peek(_HEAD_BYTES))))
    except Error:
        return None
    if head.startswith(model_file.SIGNATURE):
        settings = model_file.settings_in(head)
        if settings is None:
            return StoredModel("native")
        return StoredModel("native", settings.get("model"), bool(settings.get("maxn"))) if settings else None
    if not parts.is_fasttext(head):
        return None
    header, _ = parts.unpack_header(head.ljust(parts.HEADER.size, b"\0"))
    if not header.labels and not header.bucket and header.tokens == header.words:
        return None  # It was converted from vectors, which have no counts.
    return StoredModel("fasttext", CLASSIFIER if header.model == parts.SUPERVISED else "word2vec", header.maxn > 0)


def refuse_loss(path: str, format: str) -> None:
    """Refuse to write `format` over a model that it cannot hold. A native model holds all that fastText's does."""
    if format != "native" and (old := stored_model(path)) and old.format != format:
        name = "fastText" if old.format == "fasttext" else "native"
        could_stay = (old.format, old.kind, format) == ("fasttext", "word2vec", "binary")
        raise UsageError(
            f"{path} is a {name} model, and would be replaced by a file that holds less; name another file, or "
            + ("keep it a model with -format fasttext" if could_stay else "delete it first")
        )
