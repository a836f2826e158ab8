"""`w2v tokenize`."""

from w2v.cli.command import command
from w2v.settings.preparing import TokenizeSettings


@command(
    TokenizeSettings,
    "[FILE...]",
    "w2v tokenize books/ -output corpus.txt\nw2v tokenize -language zh -encoding gb18030 news/ | w2v vocab -",
)
def tokenize(settings: TokenizeSettings, arguments: list[str]) -> None:
    """Turn raw prose into text to train on.

    Prints the words of each line in lower case and NFC, without punctuation. Reads stdin if no file is given.
    """
    paths = arguments or ["-"]

    from w2v.corpus.tokenizer import tokenized_files
    from w2v.formats.output import Outputs

    with Outputs(paths) as outputs, outputs.add(settings.output).open() as stream:
        stream.writelines(tokenized_files(paths, settings))
