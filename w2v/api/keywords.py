"""The keywords of `w2v.train`, for type checkers. `python -m scripts.reference` writes this file."""

import os
from collections.abc import Sequence
from typing import Literal, TypedDict


class Flags(TypedDict, total=False):
    """The flags of all models. A switch takes True and False too, and None leaves a default."""

    alpha: float | None
    as_text: int | None
    attention: int | None
    binary: int | None
    bucket: int | None
    cbow: int | None
    checkpoint: str | os.PathLike[str] | None
    checkpoint_seconds: float | None
    classes: int | None
    column: str | None
    context: Literal["both", "left", "right", "line"] | None
    debug: int | None
    delimiter: str | None
    deterministic: int | None
    device: Literal["cpu", "cuda"] | None
    dictionary: str | os.PathLike[str] | None
    distance_weighting: int | None
    dropout: float | None
    encoding: str | None
    encoding_errors: Literal["strict", "replace", "ignore"] | None
    eta: float | None
    format: Literal["text", "binary", "glove", "fasttext", "native", "npy", "projector"] | None
    freeze: int | None
    grad_clip: float | None
    group_by: str | None
    header: int | None
    hidden: int | None
    hs: int | None
    iter: int | None
    keep_rare: int | None
    language: Literal["zh"] | None
    log: str | os.PathLike[str] | None
    lowercase: int | None
    matrix: Literal["ppmi", "tfidf"] | None
    max_vocab: int | None
    maxn: int | None
    memory: float | None
    min_count: int | None
    minn: int | None
    mpi: int | None
    negative: int | None
    ns_exponent: float | None
    order: int | None
    order_by: str | None
    order_format: str | None
    output: str | os.PathLike[str] | None
    phrases: str | os.PathLike[str] | Sequence[str] | None
    preset: Literal["classic", "fast", "best"] | None
    prune: int | Sequence[int] | None
    quoted: int | None
    read_vocab: str | os.PathLike[str] | None
    sample: float | None
    save_model: str | os.PathLike[str] | None
    save_vocab: str | os.PathLike[str] | None
    seed: int | None
    share_negatives: int | None
    size: int | Literal["auto"] | None
    skip_top: int | None
    softmax: int | None
    split_sentences: int | None
    stop_words: str | os.PathLike[str] | None
    symmetric: int | None
    temp_dir: str | os.PathLike[str] | None
    threads: int | None
    tokenize: int | None
    topics: int | None
    vectors: Literal["input", "output", "sum"] | None
    where: str | None
    window: int | None
    x_max: float | None
