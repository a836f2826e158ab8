"""Train vectors."""

from w2v.cli.command import command
from w2v.models.lsa.flags import LsaSettings


@command(LsaSettings, "CORPUS...", "w2v lsa -size 100 -matrix ppmi corpus.txt")
def lsa(settings: LsaSettings, arguments: list[str]) -> None:
    """Make LSA vectors, by a truncated SVD of word counts.

    The matrix is the positive PMI of nearby words, or the TF-IDF of words in lines. The result is CORPUS.lsa.vec.
    """
    paths = settings.corpus_paths(arguments)

    from w2v.models.lsa.run import train_lsa
    from w2v.training.job import run_command

    run_command(settings, paths, train_lsa, "lsa")
