"""`w2v vocab`."""

from w2v.cli.command import command
from w2v.settings.corpus import VocabSettings


@command(VocabSettings, "CORPUS...", "w2v vocab -min-count 10 corpus.txt | head")
def vocab(settings: VocabSettings, arguments: list[str]) -> None:
    """Count the words of a corpus.

    Prints a `word count` line for each, most frequent first, as `train -save-vocab` does.
    """
    paths = settings.corpus_paths(arguments)

    from w2v.corpus.blocks import file_blocks
    from w2v.corpus.counting import count_words
    from w2v.corpus.vocabulary import frequent_words
    from w2v.formats.output import Outputs

    with Outputs(paths) as outputs:
        output = outputs.add(settings.output)
        vocabulary = frequent_words(count_words(file_blocks(paths, settings), settings.workers), settings)
        with output.open() as stream:
            vocabulary.write(stream)
