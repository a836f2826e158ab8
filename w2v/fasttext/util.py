"""The helpers of `fasttext.util`."""

import os
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.fasttext.arguments import Invalid, as_int
from w2v.fasttext.model import _FastText

_SAMPLE_ROWS = 100_000


def test(predictions: Iterable[Sequence[str]], labels: Iterable[Collection[str]], k: int = 1) -> tuple[float, float]:
    """Return the precision and the recall of each line's `k` predictions, given each line's true labels."""
    lines = list(zip(predictions, labels, strict=False))
    hits = sum(label in truth for predicted, truth in lines for label in predicted)
    return hits / (k * len(lines)), hits / sum(len(truth) for _, truth in lines)


def find_nearest_neighbor(
    query: NDArray[Any], vectors: NDArray[Any], ban_set: Iterable[int], cossims: NDArray[Any] | None = None
) -> int:
    """Return the row outside `ban_set` that has the largest product with `query`. `cossims` receives all products."""
    products = np.matmul(vectors, query, out=cossims)
    allowed = np.flatnonzero(~np.isin(np.arange(len(products)), list(ban_set)))
    return int(allowed[products[allowed].argmax()])


def reduce_model(ft_model: _FastText, target_dim: int) -> _FastText:
    """Project a model's vectors onto the first principal axes of its input rows, in place, and return the model."""
    if not 0 < as_int("target_dim", target_dim) <= ft_model.get_dimension():
        raise Invalid(f"target_dim takes a number from 1 to {ft_model.get_dimension()}, not {target_dim}")
    inputs = ft_model.get_input_matrix()
    sample = inputs[:_SAMPLE_ROWS][inputs[:_SAMPLE_ROWS].any(axis=1)]
    axes = np.linalg.eigh(np.atleast_2d(np.cov(sample, rowvar=False)))[1][:, ::-1][:, :target_dim].astype(np.float32)
    ft_model.set_matrices(inputs @ axes, ft_model.get_output_matrix() @ axes)
    return ft_model


def download_model(lang_id: str, if_exists: str = "strict", dimension: int | None = None) -> str:
    """With `if_exists="ignore"`, return the name of a model that is here already. w2v never goes to the network."""
    name = f"cc.{lang_id}.300.bin"
    found = [path for path in (name, f"{name}.gz") if os.path.isfile(path)]
    if not found or if_exists != "ignore":
        raise Invalid(f"w2v downloads nothing; fetch {name}.gz from fasttext.cc, and pass it to load_model")
    return found[0]
