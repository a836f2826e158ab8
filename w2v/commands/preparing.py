"""Prepare text."""

from w2v.cli.command import command
from w2v.settings.corpus import PhraseSettings, TokenizeSettings, VocabSettings
from w2v.settings.general import refuse_shared_stdin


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
    refuse_shared_stdin(text="-" if "-" in paths else None, **{f"list {n}": p for n, p in enumerate(settings.lists, 1)})

    from w2v.formats.output import Outputs
    from w2v.text.tokenizer import tokenized_files

    with Outputs([*paths, *settings.lists]) as outputs, outputs.add(settings.output, "lines").open() as stream:
        stream.writelines(tokenized_files(paths, settings))


@command(PhraseSettings, "CORPUS...", "w2v phrase -threshold 200 corpus.txt | w2v phrase -output phrases.txt -")
def phrase(settings: PhraseSettings, arguments: list[str]) -> None:
    """Join words that belong together, as in new_york.

    Prints the corpus again, as C word2phrase does. One run joins pairs, and a second joins up to four words.
    """
    paths = settings.corpus_paths(arguments)

    from w2v.corpus.blocks import file_blocks
    from w2v.formats.output import Outputs
    from w2v.text.phrases import with_phrases

    with Outputs(paths) as outputs:
        text, joined = outputs.add(settings.output, "lines"), list[str]()
        pairs = outputs.add(settings.save_phrases, "lines") if settings.save_phrases else None
        with text.open() as stream:
            stream.writelines(with_phrases(file_blocks(paths, settings), settings, joined if pairs else None))
        if pairs:
            with pairs.open() as stream:
                stream.writelines(map(str.encode, joined))


@command(VocabSettings, "CORPUS...", "w2v vocab -min-count 10 corpus.txt | head")
def vocab(settings: VocabSettings, arguments: list[str]) -> None:
    """Count the words of a corpus.

    Prints a `word count` line for each word, most frequent first, as `train -save-vocab` does.
    """
    paths = settings.corpus_paths(arguments)

    from w2v.corpus.blocks import file_blocks
    from w2v.corpus.counting import count_words
    from w2v.corpus.segmentation import require_segmented
    from w2v.corpus.vocabulary import frequent_words
    from w2v.formats.output import Outputs

    with Outputs(paths) as outputs:
        output = outputs.add(settings.output, "lines")
        table = count_words(file_blocks(paths, settings), settings.workers)
        require_segmented(table, settings)
        vocabulary = frequent_words(table, settings)
        with output.open() as stream:
            vocabulary.write(stream)
