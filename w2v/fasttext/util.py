"""The helpers of `fasttext.util`."""

from typing import NoReturn

import numpy as np

from w2v.fasttext.model import FastText, Invalid

_SAMPLE_ROWS = 100_000


def reduce_model(ft_model: FastText, target_dim: int) -> FastText:
    """Project a model's vectors onto the first principal axes of its input rows, in place, and return the model."""
    if not 0 < target_dim <= ft_model.get_dimension():
        raise Invalid(f"target_dim takes a number from 1 to {ft_model.get_dimension()}, not {target_dim}")
    inputs = ft_model.get_input_matrix()
    sample = inputs[:_SAMPLE_ROWS][inputs[:_SAMPLE_ROWS].any(axis=1)]
    axes = np.linalg.eigh(np.atleast_2d(np.cov(sample, rowvar=False)))[1][:, ::-1][:, :target_dim].astype(np.float32)
    ft_model.set_matrices(inputs @ axes, ft_model.get_output_matrix() @ axes)
    return ft_model


def download_model(lang_id: str, if_exists: str = "strict", dimension: int | None = None) -> NoReturn:
    """Refuse, since w2v never goes to the network."""
    raise Invalid(f"w2v downloads nothing; fetch cc.{lang_id}.300.bin.gz from fasttext.cc, and pass it to load_model")
