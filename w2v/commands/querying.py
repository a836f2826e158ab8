"""Query vectors."""

from w2v.cli.command import as_word, command, query_arguments, required
from w2v.settings.queries import Lookup, NeighbourLists, Neighbours, NgramListing


@command(
    NeighbourLists,
    "VECTORS [WORD...]",
    "w2v distance corpus.vec king -top 10\nw2v distance corpus.vec < words.txt\nw2v distance corpus.vec -all 1 -top 20",
    takes_words=True,
)
def distance(settings: NeighbourLists, arguments: list[str]) -> int:
    """List the words nearest to a word or to a sum of words.

    Without words, each line of stdin is a query. Results are `query<TAB>word<TAB>cosine` lines, or a table on a
    terminal.
    """
    from w2v.cli.queries import QueryStyle, list_words
    from w2v.vectors.word_vectors import Query

    style = QueryStyle(Query.sum, "Enter word or sentence (EXIT to break): ", "Cosine distance")
    return list_words(style, settings, arguments)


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
    "w2v vectors corpus.vec king queen\nw2v vectors corpus.vec -sentences 1 < text.txt",
    takes_words=True,
)
def vectors(settings: Lookup, arguments: list[str]) -> int:
    """Print the vectors of words or of sentences.

    Each word gets a `word v1 v2 ...` line. Without words, they are read from stdin.
    """
    from w2v.cli.answering import SOME_UNKNOWN, printing
    from w2v.cli.queries import print_sentence_vectors, print_word_vectors
    from w2v.formats.loading import read_model
    from w2v.vectors.sentences import Whitening

    path, words = query_arguments(arguments)
    with printing(settings.output, [path]) as printer:
        model = read_model(path, settings)
        known = model.word_vectors()
        if settings.sentences:
            whitening = Whitening.of(known, model.counts) if settings.pooling == "sif" else None
            all_known = print_sentence_vectors(printer, known, whitening, words, settings.json)
        else:
            all_known = print_word_vectors(printer, known, words, settings.json)
    return 0 if all_known else SOME_UNKNOWN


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
