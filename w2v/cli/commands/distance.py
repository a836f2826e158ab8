from w2v.cli.arguments import query_arguments
from w2v.cli.command import command
from w2v.settings.queries import Neighbours


@command(Neighbours, "VECTORS [WORD...]", "w2v distance corpus.vec king -top 10\nw2v distance corpus.vec < words.txt")
def distance(settings: Neighbours, arguments: list[str]) -> int:
    """List the words nearest to a word or to a sum of words.

    Without words, each line of stdin is a query. Results are `query<TAB>word<TAB>cosine` lines, or a table on a
    terminal.
    """
    from w2v.cli.neighbours import Kind, list_neighbours
    from w2v.vectors.embeddings import Query

    kind = Kind(Query.sum, "Enter word or sentence (EXIT to break): ", "Cosine distance")
    return list_neighbours(kind, settings, *query_arguments(arguments))
