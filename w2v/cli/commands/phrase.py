"""`w2v phrase`."""

from w2v.cli.command import command
from w2v.settings.preparing import PhraseSettings


@command(PhraseSettings, "CORPUS...", "w2v phrase -threshold 200 corpus.txt | w2v phrase -output phrases.txt -")
def phrase(settings: PhraseSettings, arguments: list[str]) -> None:
    """Join words that belong together, as in new_york.

    Prints the corpus again, as C word2phrase does. One run joins pairs; a second makes up to four words one.
    """
    paths = settings.corpus_paths(arguments)

    from w2v.corpus.blocks import file_blocks
    from w2v.corpus.phrases import with_phrases
    from w2v.formats.output import Outputs

    with Outputs(paths) as outputs, outputs.add(settings.output).open() as stream:
        stream.writelines(with_phrases(file_blocks(paths, settings), settings))
