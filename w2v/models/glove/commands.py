"""Train vectors."""

from w2v.cli.command import command
from w2v.models.glove.flags import GloveSettings


@command(GloveSettings, "CORPUS...", "w2v glove -size 100 -x-max 10 corpus.txt")
def glove(settings: GloveSettings, arguments: list[str]) -> None:
    """Train GloVe vectors, straight from text.

    The defaults are those of Stanford's demo, except for -size. The result is CORPUS.glove.vec.
    """
    paths = settings.corpus_paths(arguments)

    from w2v.models.glove.run import train_glove
    from w2v.training.job import run_command

    run_command(settings, paths, train_glove, "glove")
