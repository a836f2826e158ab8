from w2v.cli.arguments import required
from w2v.cli.command import command
from w2v.settings.general import refuse_shared_stdin
from w2v.settings.queries import Answering


@command(Answering, "VECTORS PAIRS", "w2v similarity corpus.vec wordsim353.tsv")
def similarity(settings: Answering, arguments: list[str]) -> None:
    """Score vectors on word pairs that people have rated.

    Each line of PAIRS has two words and a score. Among further columns, the score is the one headed mean, average or
    score, or else the first numeric one. Prints how the cosines correlate with the scores. Letter case is ignored, and
    a pair with an unknown word is left out.
    """
    from w2v.cli.answering import printing
    from w2v.formats.loading import read_vector_file
    from w2v.formats.questions import read_pairs
    from w2v.vectors.evaluation import score_pairs

    path, pairs_path = required(arguments, "VECTORS", "PAIRS")
    refuse_shared_stdin(vectors=path, pairs=pairs_path)
    with printing(settings.output, [path, pairs_path]) as printer:
        pairs = read_pairs(pairs_path)
        found = score_pairs(read_vector_file(path, settings).embeddings, pairs)
        if settings.json:
            printer.json(**found._asdict())
        else:
            printer.lines([f"Spearman: {found.spearman:.4f}", f"Pearson: {found.pearson:.4f}"])
            printer.lines([f"Pairs seen / total: {found.seen} {found.total}   {100 * found.seen / found.total:.2f} %"])
