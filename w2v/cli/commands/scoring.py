"""Score vectors."""

from w2v.cli.command import command, required
from w2v.errors import UsageError
from w2v.settings.general import refuse_shared_stdin
from w2v.settings.queries import Accuracy, Answering


@command(Accuracy, "VECTORS [THRESHOLD]", "w2v accuracy corpus.vec 30000 < questions-words.txt")
def accuracy(settings: Accuracy, arguments: list[str]) -> None:
    """Score vectors on analogy questions, as C compute-accuracy does.

    A THRESHOLD above 0 uses only so many of the first words. Letter case is ignored, and a question with an unknown
    word is left out.
    """
    from w2v.cli.answering import printing
    from w2v.cli.score_reports import print_accuracy
    from w2v.formats.loading import read_vectors
    from w2v.formats.questions import read_questions
    from w2v.vectors.evaluation import score_analogies

    path, threshold = [*required(arguments, "VECTORS", optional=1), "0"][:2]
    if not threshold.isdecimal():
        raise UsageError(
            f"THRESHOLD is a number of words, not {threshold!r}; a file of questions goes after -questions"
        )
    refuse_shared_stdin(vectors=path, questions=settings.questions)
    with printing(settings.output, [path, settings.questions]) as printer:
        sections = read_questions(settings.questions)
        scores = score_analogies(read_vectors(path, settings, int(threshold) or None), sections)
        print_accuracy(printer, [section.name for section in sections], scores, settings.json)


@command(Answering, "VECTORS PAIRS", "w2v similarity corpus.vec wordsim353.tsv")
def similarity(settings: Answering, arguments: list[str]) -> None:
    """Score vectors on word pairs that people have rated.

    Each line of PAIRS has two words and a score. Among further columns, the score is the one headed mean, average or
    score, or else the first numeric one. Prints how the cosines correlate with the scores. Letter case is ignored, and
    a pair with an unknown word is left out.
    """
    from w2v.cli.answering import printing
    from w2v.cli.score_reports import print_correlation
    from w2v.formats.loading import read_vectors
    from w2v.formats.questions import read_pairs
    from w2v.vectors.evaluation import score_pairs

    path, pairs_path = required(arguments, "VECTORS", "PAIRS")
    refuse_shared_stdin(vectors=path, pairs=pairs_path)
    with printing(settings.output, [path, pairs_path]) as printer:
        pairs = read_pairs(pairs_path)
        print_correlation(printer, score_pairs(read_vectors(path, settings), pairs), settings.json)
