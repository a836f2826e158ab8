"""`w2v lsa`."""

import os

from w2v.cli.command import command
from w2v.settings.counts import LsaSettings
from w2v.system import machine


def _configure_blas(settings: LsaSettings) -> None:
    """Set what OpenBLAS reads as it loads. Its idle threads would spin, and take the cores from the sparse products."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", str(settings.workers))


@command(LsaSettings, "CORPUS...", "w2v lsa -size 100 -matrix ppmi corpus.txt", _configure_blas)
def lsa(settings: LsaSettings, arguments: list[str]) -> None:
    """Make vectors by a truncated SVD of word counts.

    The matrix is the positive PMI of nearby words, or the TF-IDF of words in lines. The result is CORPUS.lsa.vec.
    """
    settings.corpus_paths(arguments)
    machine.load_within_limit("scipy.linalg")

    from w2v.training.job import run_command
    from w2v.training.lsa import train_lsa

    run_command(settings, arguments, train_lsa, "lsa")
