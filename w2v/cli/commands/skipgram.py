"""`w2v skipgram`."""

from w2v.cli.command import command
from w2v.settings.fasttext import FastTextSettings


@command(FastTextSettings, "", "w2v skipgram -input corpus.txt -output model -dim 100")
def skipgram(settings: FastTextSettings, arguments: list[str]) -> None:
    """Train skip-gram with subwords, with fastText's flags and files."""
    from w2v.training.fasttext import run_fasttext

    run_fasttext(settings, arguments, cbow=False)
