from w2v.cli.arguments import required
from w2v.cli.command import command
from w2v.settings.flags import spelling
from w2v.settings.queries import Answering


@command(Answering, "VECTORS", "w2v info corpus.vec")
def info(settings: Answering, arguments: list[str]) -> None:
    """Check a vector file, and print its format, words and size.

    The training settings follow, where the format stores them.
    """
    from w2v.cli.answering import printing
    from w2v.formats.loading import read_vector_file
    from w2v.formats.model import model_of

    (path,) = required(arguments, "VECTORS")
    with printing(settings.output, [path]) as printer:
        embeddings, format, stored = read_vector_file(path, settings)
        model_of(embeddings).check()
        facts = {"format": format, "words": len(embeddings), "size": embeddings.matrix.shape[1]}
        if settings.json:
            printer.json(**facts, settings=dict(stored))
        else:
            flags = {
                name if name == "model" else spelling(name): int(value) if isinstance(value, bool) else value
                for name, value in stored.items()
                if value is not None
            }
            printer.lines(f"{name}\t{value}" for name, value in (facts | flags).items())
