"""`w2v train`."""

from w2v.cli.command import command
from w2v.settings.word2vec import Word2VecSettings


@command(Word2VecSettings, "CORPUS...", "w2v train -cbow 1 -hs 0 -negative 5 corpus.txt")
def train(settings: Word2VecSettings, arguments: list[str]) -> None:
    """Train word2vec vectors, with the flags of the C tool.

    A corpus is a file, a folder or - for stdin, plain or compressed, with a sentence on each line.
    """
    settings.corpus_paths(arguments)

    from w2v.training.job import run_command
    from w2v.training.word2vec import train_word2vec

    run_command(settings, arguments, train_word2vec)
