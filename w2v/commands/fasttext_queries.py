"""Query as fastText does."""

from w2v.cli.command import as_word, command, required
from w2v.errors import UsageError
from w2v.settings.corpus import Columns
from w2v.settings.general import Messages, refuse_shared_stdin


class SentenceReading(Messages, Columns):
    """The flags of `w2v print-sentence-vectors`."""


@command(Messages, "MODEL [K]", "w2v nn model.bin")
def nn(settings: Messages, arguments: list[str]) -> int:
    """List the K (10) nearest words of each word on stdin."""
    from w2v.commands.fasttext_answers import print_neighbours

    return print_neighbours(*_model_and_k(arguments), 1, "Query word? ")


@command(Messages, "MODEL [K]", "echo berlin germany france | w2v analogies model.bin")
def analogies(settings: Messages, arguments: list[str]) -> int:
    """List the K (10) words nearest to A - B + C, for each three words on stdin."""
    from w2v.commands.fasttext_answers import print_neighbours

    return print_neighbours(*_model_and_k(arguments), 3, "Query triplet (A - B + C)? ")


@command(Messages, "MODEL", "echo asparagus pidgey | w2v print-word-vectors model.bin")
def print_word_vectors(settings: Messages, arguments: list[str]) -> None:
    """Print each word on stdin with its vector."""
    from w2v.commands.fasttext_answers import print_vectors

    print_vectors(_model_and_k(required(arguments, "MODEL"))[0])


@command(SentenceReading, "MODEL", "w2v print-sentence-vectors model.bin < texts.txt")
def print_sentence_vectors(settings: SentenceReading, arguments: list[str]) -> None:
    """Print a vector for each line on stdin."""
    from w2v.commands.fasttext_answers import print_vectors

    print_vectors(_model_and_k(required(arguments, "MODEL"))[0], settings)


@command(Messages, "MODEL WORD", "w2v print-ngrams model.bin gearshift", takes_words=True)
def print_ngrams(settings: Messages, arguments: list[str]) -> None:
    """Print a word and its n-grams, each with its row."""
    from w2v.commands.fasttext_answers import print_subwords

    path, word = required(arguments, "MODEL", "WORD")
    print_subwords(path, as_word(word))


@command(Messages, "MODEL args|dict|input|output", "w2v dump model.bin args")
def dump(settings: Messages, arguments: list[str]) -> None:
    """Print a model's settings, its dictionary, or one of its matrices."""
    path, part = required(arguments, "MODEL", "args, dict, input or output")
    if part not in ("args", "dict", "input", "output"):
        raise UsageError(f"dump prints args, dict, input or output, not {part!r}")

    from w2v.commands.fasttext_answers import print_part

    print_part(path, part)


def _model_and_k(arguments: list[str]) -> tuple[str, int]:
    path, k = [*required(arguments, "MODEL", optional=1), "10"][:2]
    refuse_shared_stdin(model=path, queries="-")
    if not k.isdecimal() or not int(k):
        raise UsageError(f"K is a number of words from 1 up, not {k!r}")
    return path, int(k)
