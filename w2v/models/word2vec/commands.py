"""Train vectors."""

from w2v.cli.command import command
from w2v.models.word2vec.flags import FastTextSettings, Word2VecSettings
from w2v.settings.fasttext import require_output


@command(Word2VecSettings, "CORPUS...", "w2v train -cbow 1 -hs 0 -negative 5 corpus.txt")
def train(settings: Word2VecSettings, arguments: list[str]) -> None:
    """Train word2vec vectors, with the flags of the C tool.

    A corpus is a file, a folder or - for stdin, plain or compressed, with a sentence on each line.
    """
    paths = settings.corpus_paths(arguments)

    from w2v.models.word2vec.run import train_word2vec
    from w2v.training.job import run_command

    run_command(settings, paths, train_word2vec)


@command(FastTextSettings, "", "w2v skipgram -input corpus.txt -output model -dim 100")
def skipgram(settings: FastTextSettings, arguments: list[str]) -> None:
    """Train skip-gram with subwords, with fastText's flags and files."""
    require_output(settings.output)

    from w2v.models.word2vec.run import run_fasttext

    run_fasttext(settings, arguments, cbow=False)


@command(FastTextSettings, "", "w2v cbow -input corpus.txt -output model -dim 100")
def cbow(settings: FastTextSettings, arguments: list[str]) -> None:
    """Train CBOW with subwords, with fastText's flags and files."""
    require_output(settings.output)

    from w2v.models.word2vec.run import run_fasttext

    run_fasttext(settings, arguments, cbow=True)
