"""Which format the suffix of an output's name stands for. Every command goes by this one table."""

from typing import NamedTuple

from w2v.errors import UsageError
from w2v.settings.general import uncompressed_name


class Suffix(NamedTuple):
    """What a user expects of a file with some suffix."""

    meaning: str
    formats: tuple[str, ...] = ()
    """The formats that fit, the usual one first.

    `text` is vectors as text, and `answers` is what a query prints: text with tabs, or JSON. `lines` of words, such as
    a corpus or a vocabulary, fit none of these suffixes.
    """


_FOREIGN = {
    "a spreadsheet": ".xlsx .xls .ods",
    "an Arrow table": ".arrow .feather",
    "a database": ".db .sqlite .duckdb",
    "a Python pickle": ".pkl .pickle .joblib",
    "another tool's model or arrays": ".npz .pt .pth .h5 .hdf5 .safetensors .onnx .gguf .kv .magnitude .klm",
    "an archive": ".zip .tar .tgz .7z",
    "a compression that w2v lacks": ".lz4 .br",
    "a picture or a document": ".jpg .jpeg .pdf .html .xml",
}
SUFFIXES = {
    **dict.fromkeys((".w2v", ".model"), Suffix("a native model", ("native",))),
    ".bin": Suffix("binary vectors or a model", ("binary", "fasttext", "native")),
    ".ftz": Suffix("a quantized fastText model", ("fasttext",)),
    ".vec": Suffix("vectors as text", ("text",)),
    ".npy": Suffix("a NumPy array", ("npy",)),
    ".arpa": Suffix("an ARPA language model", ("arpa",)),
    ".tsv": Suffix("a table with tabs", ("tsv", "projector", "answers")),
    ".csv": Suffix("a table with commas", ("csv",)),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), Suffix("JSON", ("json", "answers"))),
    ".parquet": Suffix("a Parquet table", ("parquet",)),
    ".png": Suffix("a picture", ("png",)),
    ".svg": Suffix("a picture", ("svg",)),
    **{suffix: Suffix(meaning) for meaning, suffixes in _FOREIGN.items() for suffix in suffixes.split()},
}
VECTOR_FORMATS = ("text", "binary", "glove", "fasttext", "native", "npy", "projector")
"""The formats of word vectors, which `w2v.formats.saving` writes."""
BY_SUFFIX = "binary for .bin, native for .w2v or .model, npy for .npy, projector for .tsv, else text"


def suffix_of(path: str) -> str:
    """Return a name's suffix in lower case, leaving aside that of its compression."""
    return uncompressed_name(path).suffix.lower()


def usual_suffix(format: str) -> str:
    """Return the suffix, without its dot, that a file of word vectors in `format` gets by default."""
    others = {"glove": "vec", "classes": "classes"}
    return others.get(format) or next(name[1:] for name, suffix in SUFFIXES.items() if format in suffix.formats)


def names_json(path: str) -> bool:
    """Return whether the suffix of `path` stands for JSON."""
    return (suffix := SUFFIXES.get(suffix_of(path))) is not None and "json" in suffix.formats


def format_for(path: str, *offered: str) -> str:
    """Return the `offered` format that the suffix of `path` stands for, and refuse a suffix that stands for none.

    A suffix without a meaning, such as `.txt`, gets the first format.
    """
    suffix = SUFFIXES.get(suffix_of(path))
    if suffix is None:
        return offered[0]
    for format in suffix.formats:
        if format in offered:
            return format
    fitting = [".txt"] if offered[0] in ("lines", "answers") else []
    fitting += [name for name, each in SUFFIXES.items() if set(each.formats) & set(offered)]
    choices = " or ".join(name for name in fitting if name not in (".model", ".ndjson", ".ftz"))
    raise UsageError(
        f"{suffix_of(path)} stands for {suffix.meaning}, which cannot be written to {path} here; "
        f"end the name in {choices or 'another suffix'}"
    )
