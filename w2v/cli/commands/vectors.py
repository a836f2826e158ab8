from w2v.cli.arguments import query_arguments
from w2v.cli.command import command
from w2v.settings.queries import Lookup


@command(
    Lookup, "VECTORS [WORD...]", "w2v vectors corpus.vec king queen\nw2v vectors corpus.vec -sentences 1 < text.txt"
)
def vectors(settings: Lookup, arguments: list[str]) -> int:
    """Print the vectors of words or of sentences.

    Each word gets a `word v1 v2 ...` line. Without words, they are read from stdin.
    """
    from w2v.cli.answering import SOME_UNKNOWN, printing
    from w2v.cli.lookup import print_sentence_vectors, print_word_vectors
    from w2v.formats.loading import read_vector_file

    path, words = query_arguments(arguments)
    with printing(settings.output, [path]) as printer:
        print_vectors = print_sentence_vectors if settings.sentences else print_word_vectors
        all_known = print_vectors(printer, read_vector_file(path, settings).embeddings, words, settings.json)
    return 0 if all_known else SOME_UNKNOWN
