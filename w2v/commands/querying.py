"""Query vectors."""

import os

from w2v import report
from w2v.cli.command import as_word, command, query_arguments, required
from w2v.errors import UsageError
from w2v.settings.general import STDIN, refuse_shared_stdin
from w2v.settings.queries import Distance, Lookup, Neighbours, NgramListing


@command(
    Distance,
    "VECTORS [WORD...]",
    "w2v distance corpus.vec king -top 10\nw2v distance corpus.vec < words.txt\n"
    "w2v distance corpus.vec -all 1 -top 20\nw2v distance docs.bin -model corpus.w2v some words",
    takes_words=True,
)
def distance(settings: Distance, arguments: list[str]) -> int:
    """List the words nearest to a word or to a sum of words.

    Without words, each line of stdin is a query. Results are `query<TAB>word<TAB>cosine` lines, or a table on a
    terminal. With -model they are the documents nearest to a text, which is embedded as they were.
    """
    from w2v.cli.answering import SOME_UNKNOWN
    from w2v.cli.queries import QueryStyle, list_words
    from w2v.formats.documents import record_path
    from w2v.vectors.word_vectors import Query

    style = QueryStyle(Query.sum, "Enter word or sentence (EXIT to break): ", "Cosine distance")
    if not settings.model:
        status = list_words(style, settings, arguments)
        if status == SOME_UNKNOWN and os.path.exists(record_path(arguments[0])):
            report.warning(f"{arguments[0]} holds documents, named by their ids; to search by a text, add -model MODEL")
        return status

    from w2v.cli.documents import search_documents

    path, words = query_arguments(arguments, settings.among)
    refuse_shared_stdin(model=settings.model, queries=None if words else "-", among=settings.among)
    if path in STDIN:
        raise UsageError("-model needs the documents as a file, with the record of their embedding beside it")
    return search_documents(style, settings, path, words)


@command(Neighbours, "VECTORS [A B C]", "w2v analogy corpus.vec man king woman -top 5", takes_words=True)
def analogy(settings: Neighbours, arguments: list[str]) -> int:
    """A is to B as C is to what?

    Lists the words nearest to B - A + C. Without words, each line of stdin is a query.
    """
    from w2v.cli.queries import QueryStyle, list_results
    from w2v.vectors.word_vectors import Query

    path, words = query_arguments(arguments, settings.among)
    if words:
        Query.analogy(words if len(words) == 3 else " ".join(words).split())  # A mistake is refused before loading.
    style = QueryStyle(Query.analogy, "Enter three words (EXIT to break): ", "Distance", single_words=False)
    return list_results(style, settings, path, words)


@command(
    Lookup,
    "VECTORS [WORD...]",
    "w2v vectors corpus.vec king queen\nw2v vectors corpus.vec -sentences 1 < text.txt\n"
    "w2v vectors corpus.w2v -sentences 1 -pooling sif -input posts.csv -column text -id-column id -output docs.bin",
    takes_words=True,
)
def vectors(settings: Lookup, arguments: list[str]) -> int:
    """Print the vectors of words, or embed sentences and documents.

    Each word gets a `word v1 v2 ...` line. Without words, they are read from stdin. With -sentences 1 and -output, the
    lines become a vector file that other commands open, and NAME.json beside it records how they were embedded.
    """
    path, *words = required(arguments, "VECTORS", optional=None)
    refuse_shared_stdin(vectors=path, queries=None if words else settings.input)
    if words and settings.names_text:
        raise UsageError(f"{words[0]} is an argument too many; the text is read from -input, or else from stdin")
    if settings.sentences:
        from w2v.cli.documents import print_documents, save_documents

        is_printed = settings.json or settings.output in ("-", "/dev/stdout")
        return (print_documents if is_printed else save_documents)(settings, path, words)

    from w2v.cli.answering import SOME_UNKNOWN, printing
    from w2v.cli.queries import print_word_vectors
    from w2v.formats.loading import read_vectors

    with printing(settings.output, [path], "json" if settings.json else "text") as printer:
        return 0 if print_word_vectors(printer, read_vectors(path, settings), words, settings.json) else SOME_UNKNOWN


@command(NgramListing, "WORD...", "w2v ngrams hello -minn 2 -maxn 4", takes_words=True)
def ngrams(settings: NgramListing, arguments: list[str]) -> int:
    """List the character n-grams of words, one a line, in fastText's order.

    With -from, each is followed by its row in that model, which is zeros if training never touched it.
    """
    words = [as_word(word) for word in required(arguments, "WORD", optional=None)]

    from w2v.cli.answering import SOME_UNKNOWN, printing
    from w2v.cli.queries import print_ngrams
    from w2v.formats.loading import read_model
    from w2v.model import is_overlong, list_ngrams

    with printing(settings.output, [settings.from_] if settings.from_ else []) as printer:
        model = read_model(settings.from_, settings) if settings.from_ else None
        minn, maxn = model.ngram_lengths() if model else (settings.minn, settings.maxn)
        for word in words:
            found = list_ngrams(word, minn, maxn)
            print_ngrams(printer, word, found, model.ngram_vectors(found) if model else None, settings.json)
    return SOME_UNKNOWN if any(map(is_overlong, words)) else 0
