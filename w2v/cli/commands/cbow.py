"""`w2v cbow`."""

from w2v.cli.command import command
from w2v.settings.fasttext import FastTextSettings


@command(FastTextSettings, "", "w2v cbow -input corpus.txt -output model -dim 100")
def cbow(settings: FastTextSettings, arguments: list[str]) -> None:
    """Train CBOW with subwords, with fastText's flags and files."""
    from w2v.training.fasttext import run_fasttext

    run_fasttext(settings, arguments, cbow=True)
