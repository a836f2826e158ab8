"""`w2v lsa`."""

from w2v.cli.command import command
from w2v.settings.counts import LsaSettings


@command(LsaSettings, "CORPUS...", "w2v lsa -size 100 -matrix ppmi corpus.txt")
def lsa(settings: LsaSettings, arguments: list[str]) -> None:
    """Make vectors by a truncated SVD of word counts.

    The matrix is the positive PMI of nearby words, or the TF-IDF of words in lines. The result is CORPUS.lsa.vec.
    """
    settings.corpus_paths(arguments)

    from w2v.training.job import run_command
    from w2v.training.lsa import train_lsa

    run_command(settings, arguments, train_lsa, "lsa")
