from w2v.cli.arguments import query_arguments
from w2v.cli.command import command
from w2v.settings.queries import Neighbours


@command(Neighbours, "VECTORS [A B C]", "w2v analogy corpus.vec man king woman -top 5")
def analogy(settings: Neighbours, arguments: list[str]) -> int:
    """A is to B as C is to what?

    Lists the words nearest to B - A + C. Without words, each line of stdin is a query.
    """
    from w2v.cli.neighbours import Kind, list_neighbours
    from w2v.vectors.embeddings import Query

    path, words = query_arguments(arguments)
    if words:
        Query.analogy(words if len(words) == 3 else " ".join(words).split())  # A mistake is refused before loading.
    kind = Kind(Query.analogy, "Enter three words (EXIT to break): ", "Distance", single_words=False)
    return list_neighbours(kind, settings, path, words)
