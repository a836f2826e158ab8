"""Reading and writing fastText's `.bin` and `.ftz`, of word vectors or of a classifier."""

import struct
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.errors import Error
from w2v.formats.fasttext.model import Quantized, as_hashed, new_model, spellings_of
from w2v.formats.fasttext.parts import (
    CBOW,
    HS,
    NS,
    ONE_VS_ALL,
    SIGNATURE,
    SKIPGRAM,
    SOFTMAX,
    SUPERVISED,
    VERSION,
    FastTextHeader,
    appendix,
    damaged,
    read_appendix,
    read_dictionary,
    read_header,
    read_kept_buckets,
    read_matrix,
    write_dictionary,
    write_matrix,
)
from w2v.formats.reading import PeekedFile, warn_of_skipped_rows
from w2v.formats.stored import Content, FileContent, StoredArray, content_of
from w2v.formats.writable import encoded, refuse_infinite, spellings_for
from w2v.model import CLASSIFIER, Array, Derived, LazyArrays, Model
from w2v.settings.fasttext import LABEL_PREFIX
from w2v.streams import Undecodable
from w2v.vectors.search import blocks

LOSSES = {"hs": HS, "ns": NS, "softmax": SOFTMAX, "one-vs-all": ONE_VS_ALL}


def write_fasttext(stream: BinaryIO, model: Model, workers: int = 1) -> None:
    """Write a model as fastText does."""
    if model.has_dictionary:
        spellings, counts = spellings_of(model), np.append(model.counts, model.arrays["label_counts"])
    else:
        refuse_infinite(model.words, model.vectors)
        model = _with_writable_words(model)
        spellings, counts = encoded(model.words), model.counts
    header = header_of(model)
    write_dictionary(stream, header, spellings, counts)
    inputs = model.unread("inputs") if header.bucket or model.has_dictionary else model.vectors
    if header.pruned >= 0 and not isinstance(inputs, Quantized):
        raise Error("fastText opens a model with a -cutoff only if it is quantized; quantize it again")
    if header.pruned >= 0:
        stream.write(np.column_stack([model.arrays["buckets"], np.arange(header.pruned)]).astype("<i4").tobytes())
    write_matrix(stream, inputs, model.arrays.get("buckets"), header.bucket, workers)
    write_matrix(stream, model.unread("outputs") if "outputs" in model.arrays else output_matrix(model))
    stream.write(appendix(model.settings))


def _with_writable_words(model: Model) -> Model:
    """Respell or leave out the words that the dictionary cannot hold. With subwords that would change their vectors."""
    if model.has_subwords:
        if unwritable := [word for word in model.words if "\0" in word]:
            raise Error(f"the fasttext format cannot hold the word {unwritable[0]!r}; the native format can")
        return model
    spellings = spellings_for("fasttext", model.words)
    if spellings == model.words:
        return model
    kept = [row for row, word in enumerate(spellings) if word is not None]
    words = [word for word in spellings if word is not None]
    return Model(words, model.counts[kept], model.settings, {"vectors": model.vectors[kept]})


def output_matrix(model: Model) -> Floats:
    """Return fastText's output matrix, which has a row for each word.

    For hierarchical softmax, fastText numbers the tree's nodes from the other end, and swaps the labels 0 and 1.
    """
    if "outputs" in model.arrays:
        return model.arrays["outputs"]
    matrix = np.zeros(model.vectors.shape, np.float32)
    if "nodes" in model.arrays:
        np.negative(model.arrays["nodes"][::-1], out=matrix[:-1])
    return matrix


def read_fasttext(source: PeekedFile) -> Model:
    """Read a model. The n-grams and output vectors of a large file stay on disk until they are needed."""
    return fasttext_model(content_of(source), source)


def fasttext_model(content: Content, source: PeekedFile | None = None) -> Model:
    """Return the model in a file's content. Without the `source`, which says how to decode them, words stay bytes."""
    try:
        header, end = read_header(content)
        spellings, counts, end = read_dictionary(content, header, end)
        buckets, places, end = read_kept_buckets(content, header, end)
        rows = header.words + (header.bucket if header.pruned < 0 else header.pruned)
        inputs, end = read_matrix(content, header, "inputs", end, rows)
        rows = header.labels if header.model == SUPERVISED else header.words
        outputs, end = read_matrix(content, header, "outputs", end, rows, isinstance(inputs, Quantized))
    except struct.error:
        raise damaged(content, f"it ends early, at byte {content.size:,}") from None
    settings = _settings_of(header) | read_appendix(content, end)
    if header.pruned >= 0 and not isinstance(inputs, Quantized):
        raise damaged(content, "it has an index of n-grams, as only a quantized model does")
    labels = header.labels if header.model == SUPERVISED else 0
    spellings, counts = spellings[: header.words + labels], counts[: header.words + labels]
    if source and not labels and isinstance(inputs, StoredArray) and isinstance(outputs, StoredArray):
        return _word_vectors(source, header, settings, spellings, counts, inputs, outputs)
    if any(b"\n" in spelling for spelling in spellings) or len(set(spellings)) < len(spellings):
        raise damaged(content, "its dictionary has a word twice, or one with a line break")
    arrays: dict[str, Array] = {"inputs": inputs, "outputs": outputs}
    if header.pruned >= 0 and isinstance(inputs, Quantized):
        arrays |= {
            "inputs": inputs.reordered(np.append(np.arange(header.words), header.words + places)),
            "buckets": buckets,
        }
    return replace(new_model(spellings, counts, labels, settings, arrays), format="fasttext")


def _word_vectors(
    source: PeekedFile,
    header: FastTextHeader,
    settings: dict[str, Any],
    spellings: list[bytes],
    counts: Ints,
    inputs: StoredArray,
    outputs: StoredArray,
) -> Model:
    """Return the model of a plain skip-gram or CBOW file, as if w2v had trained it."""
    content = inputs.content
    words = _decoded(source, spellings)
    if unwanted := _empty_and_repeated(content, words):
        kept = np.delete(np.arange(len(words)), unwanted)
        words, spellings, counts = [words[row] for row in kept], [spellings[row] for row in kept], counts[kept]
        inputs.leave_out(unwanted)
        outputs.leave_out(unwanted)

    def composed() -> Floats:
        matrix = inputs if isinstance(content, FileContent) else inputs.unchecked()  # The second is a view.
        vectors = Model(words, counts, settings, LazyArrays({"inputs": matrix})).compose_all(as_hashed(spellings))
        if not all(np.isfinite(vectors[block]).all() for block in blocks(vectors)):
            raise damaged(content, "its vectors hold NaN, infinity or numbers too large to add")
        return vectors

    arrays: dict[str, Array]
    if settings["maxn"]:
        # Processes cannot share composed vectors, so a mapped model goes without them until a query needs them all.
        vectors = Derived((len(words), header.size), composed) if source.mmap else composed()
        arrays = {"vectors": vectors, "inputs": inputs}
    else:
        arrays = dict.fromkeys(("vectors", "inputs"), inputs[: len(words)])
    arrays |= {"nodes": -outputs[: len(words) - 1][::-1]} if header.loss == HS else {"outputs": outputs}
    return Model(words, counts, settings, LazyArrays(arrays), format="fasttext")


def header_of(model: Model) -> FastTextHeader:
    """Return the header of a model's file."""
    flags, words, labels = model.settings, len(model.words), len(model.arrays.get("label_counts", ()))
    if "outputs" in model.arrays and "nodes" in model.arrays and not labels:
        raise Error("the fasttext format holds one objective, and this model has both -hs and -negative")
    if model.has_subwords and flags.get("vectors", "input") != "input":
        raise Error(f"the fasttext format composes input vectors, and this model has -vectors {flags['vectors']}")
    bucket, minn, maxn = (flags[name] if model.has_subwords or labels else 0 for name in ("bucket", "minn", "maxn"))
    has_tree = "nodes" in model.arrays or (model.has_dictionary and flags.get("hs"))
    return FastTextHeader(
        SIGNATURE, VERSION, size=model.unread("vectors").shape[1], window=flags.get("window", 5),
        epochs=flags.get("iter", 5), min_count=flags.get("min_count", 1), negative=flags.get("negative") or 5,
        word_ngrams=flags.get("word_ngrams", 1),
        loss=LOSSES[flags["loss"]] if labels else SOFTMAX if flags.get("softmax") else HS if has_tree else NS,
        model=SUPERVISED if labels else CBOW if flags.get("cbow") else SKIPGRAM, bucket=bucket, minn=minn, maxn=maxn,
        rate_updates=flags.get("rate_updates", 100), sample=flags.get("sample", 1e-4), entries=words + labels,
        words=words, labels=labels, tokens=flags.get("tokens") or int(np.maximum(model.counts, 1).sum()),
        pruned=len(model.arrays["buckets"]) if model.is_pruned else -1,
    )  # fmt: skip


def arguments_of(model: Model) -> dict[str, Any]:
    """Return the settings by fastText's names. The first 13 are those of a file's header, in their order."""
    header, settings = header_of(model), model.settings
    return {
        "dim": header.size, "ws": header.window, "epoch": header.epochs, "minCount": header.min_count,
        "neg": header.negative, "wordNgrams": header.word_ngrams, "loss": list(LOSSES)[header.loss - 1],
        "model": ("cbow", "sg", "sup")[header.model - 1], "bucket": header.bucket, "minn": header.minn,
        "maxn": header.maxn, "lrUpdateRate": header.rate_updates, "t": header.sample, "lr": settings.get("alpha"),
        "label": settings.get("label", LABEL_PREFIX), "minCountLabel": settings.get("min_count_label", 0),
        "seed": settings.get("seed", 0),
    }  # fmt: skip


def _settings_of(header: FastTextHeader) -> dict[str, Any]:
    subwords = header.bucket > 0 and header.maxn >= max(header.minn, 1)
    run = {"window": header.window, "iter": header.epochs, "min_count": header.min_count, "sample": header.sample}
    pruned = {"pruned": True} if header.pruned >= 0 else {}
    if header.model == SUPERVISED:
        return {
            "model": CLASSIFIER, "size": header.size, **run, "loss": list(LOSSES)[header.loss - 1],
            "negative": header.negative, "word_ngrams": header.word_ngrams, "minn": header.minn,
            "maxn": header.maxn if subwords else 0, "bucket": header.bucket, "rate_updates": header.rate_updates,
            "tokens": header.tokens, **pruned,
        }  # fmt: skip
    return {
        "model": "word2vec",
        "size": header.size,
        "cbow": header.model == CBOW,
        **run,
        "hs": header.loss == HS,
        "softmax": header.loss == SOFTMAX,
        "negative": 0 if header.loss in (HS, SOFTMAX) else header.negative,
        "ns_exponent": 0.5,
        **({"minn": header.minn, "maxn": header.maxn, "bucket": header.bucket} if subwords else {"maxn": 0}),
        **pruned,
    }


def _decoded(source: PeekedFile, words: list[bytes]) -> list[str]:
    try:
        return [word.decode(source.word_encoding, source.encoding_errors) for word in words]
    except UnicodeDecodeError as error:
        raise Undecodable(f"{source.name}, word {words.index(error.object) + 1:,}", source.word_encoding) from None


def _empty_and_repeated(content: Content, words: list[str]) -> list[int]:
    """Return the rows of the words that are empty or have come before, with a warning if there are any."""
    if all(words) and len(set(words)) == len(words):
        return []
    first_rows: dict[str, int] = {}
    rows = [row for row, word in enumerate(words) if not word or first_rows.setdefault(word, row) != row]
    if not first_rows:
        raise damaged(content, "its words are empty")
    fault = f"repeats '{words[rows[0]]}'" if words[rows[0]] else "is empty"
    warn_of_skipped_rows(f"{content.name}, word {rows[0] + 1:,} {fault}", len(rows))
    return rows
