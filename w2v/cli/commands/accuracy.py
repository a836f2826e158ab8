from w2v.cli.arguments import required
from w2v.cli.command import command
from w2v.errors import UsageError
from w2v.settings.general import refuse_shared_stdin
from w2v.settings.queries import Accuracy


@command(Accuracy, "VECTORS [THRESHOLD]", "w2v accuracy corpus.vec 30000 < questions-words.txt")
def accuracy(settings: Accuracy, arguments: list[str]) -> None:
    """Score vectors on analogy questions, as C compute-accuracy does.

    A THRESHOLD above 0 uses only so many of the first words. Letter case is ignored, and a question with an unknown
    word is left out.
    """
    from w2v.cli.accuracy_report import print_accuracy
    from w2v.cli.answering import printing
    from w2v.formats.loading import read_vector_file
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
        tallies = score_analogies(read_vector_file(path, settings, int(threshold) or None).embeddings, sections)
        print_accuracy(printer, [section.name for section in sections], tallies, settings.json)
