"""Train vectors."""

from w2v.cli.command import command
from w2v.settings.counts import GloveSettings, LsaSettings
from w2v.settings.fasttext import FastTextSettings, require_output
from w2v.settings.word2vec import Word2VecSettings
from w2v.system import machine


@command(Word2VecSettings, "CORPUS...", "w2v train -cbow 1 -hs 0 -negative 5 corpus.txt")
def train(settings: Word2VecSettings, arguments: list[str]) -> None:
    """Train word2vec vectors, with the flags of the C tool.

    A corpus is a file, a folder or - for stdin, plain or compressed, with a sentence on each line.
    """
    settings.corpus_paths(arguments)

    from w2v.training.job import run_command
    from w2v.training.word2vec import train_word2vec

    run_command(settings, arguments, train_word2vec)


@command(FastTextSettings, "", "w2v skipgram -input corpus.txt -output model -dim 100")
def skipgram(settings: FastTextSettings, arguments: list[str]) -> None:
    """Train skip-gram with subwords, with fastText's flags and files."""
    require_output(settings.output)

    from w2v.training.fasttext import run_fasttext

    run_fasttext(settings, arguments, cbow=False)


@command(FastTextSettings, "", "w2v cbow -input corpus.txt -output model -dim 100")
def cbow(settings: FastTextSettings, arguments: list[str]) -> None:
    """Train CBOW with subwords, with fastText's flags and files."""
    require_output(settings.output)

    from w2v.training.fasttext import run_fasttext

    run_fasttext(settings, arguments, cbow=True)


@command(GloveSettings, "CORPUS...", "w2v glove -size 100 -x-max 10 corpus.txt")
def glove(settings: GloveSettings, arguments: list[str]) -> None:
    """Train GloVe vectors, straight from text.

    The defaults are those of Stanford's demo, except for -size. The result is CORPUS.glove.vec.
    """
    settings.corpus_paths(arguments)

    from w2v.training.glove import train_glove
    from w2v.training.job import run_command

    run_command(settings, arguments, train_glove, "glove")


@command(
    LsaSettings,
    "CORPUS...",
    "w2v lsa -size 100 -matrix ppmi corpus.txt",
    lambda settings: machine.configure_blas(settings.workers),
)
def lsa(settings: LsaSettings, arguments: list[str]) -> None:
    """Make LSA vectors, by a truncated SVD of word counts.

    The matrix is the positive PMI of nearby words, or the TF-IDF of words in lines. The result is CORPUS.lsa.vec.
    """
    settings.corpus_paths(arguments)
    machine.load_within_limit("scipy.linalg")

    from w2v.training.job import run_command
    from w2v.training.lsa import train_lsa

    run_command(settings, arguments, train_lsa, "lsa")
