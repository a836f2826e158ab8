"""Score vectors."""

from w2v.cli.command import command, required
from w2v.errors import UsageError
from w2v.settings.general import refuse_shared_stdin
from w2v.settings.queries import Accuracy, Comparison, Similarity


@command(Accuracy, "VECTORS [THRESHOLD]", "w2v accuracy corpus.vec 30000 < questions-words.txt")
def accuracy(settings: Accuracy, arguments: list[str]) -> None:
    """Score vectors on analogy questions.

    The rules are those of C compute-accuracy. A THRESHOLD above 0 keeps only the first THRESHOLD words. Letter case is
    ignored, and a question with an unknown word is left out.
    """
    from w2v.cli.answering import printing
    from w2v.commands.score_reports import print_accuracy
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
        print_accuracy(printer, sections, scores, settings.json)


@command(
    Similarity,
    "VECTORS PAIRS...",
    "w2v similarity corpus.vec wordsim353.tsv simlex999.txt\nw2v similarity corpus.vec sts.tsv -sentences 1 -pooling "
    "sif",
)
def similarity(settings: Similarity, arguments: list[str]) -> None:
    """Score vectors on pairs of words or sentences that people have rated.

    Each line of PAIRS has two words and a score. Among further columns, the score is the one headed mean, average or
    score, or else the first numeric one. Prints how the cosines correlate with the scores. Letter case is ignored, and
    a pair with an unknown word is left out.
    """
    from w2v.cli.answering import printing
    from w2v.commands.score_reports import print_correlations
    from w2v.formats.loading import read_model
    from w2v.formats.pairs import read_pairs
    from w2v.vectors.evaluation import score_pairs, score_sentence_pairs, with_sentences
    from w2v.vectors.sentences import Whitening

    path, *names = required(arguments, "VECTORS", "PAIRS", optional=None)
    refuse_shared_stdin(vectors=path, **{f"pairs {n}" if n > 1 else "pairs": name for n, name in enumerate(names, 1)})
    with printing(settings.output, arguments) as printer:
        sets = [read_pairs(name, settings.column, settings.sentences) for name in names]
        model = read_model(path, settings)
        vectors = model.word_vectors()
        if settings.sentences:
            sets = [with_sentences(model.tokenized, pairs) for pairs in sets]
        whitening = Whitening.of(vectors, model.counts) if settings.pooling == "sif" else None
        results = [
            score_sentence_pairs(vectors, whitening, pairs) if settings.sentences else score_pairs(vectors, pairs)
            for pairs in sets
        ]
        print_correlations(printer, names, results, settings.json)


@command(Comparison, "A B", "w2v compare 1990.w2v 2020.w2v -baseline 1990-seed2.w2v | head")
def compare(settings: Comparison, arguments: list[str]) -> None:
    """List the words whose use has changed most between two models.

    Aligns B to A, and prints `word<TAB>cosine<TAB>overlap` for each word that both have. The overlap is the share of
    its -top neighbours that are the same. Rare words move by chance, which -baseline takes out of the ranking.
    """
    paths = [*required(arguments, "A", "B"), *([settings.baseline] if settings.baseline else [])]
    refuse_shared_stdin(**dict(zip(("A", "B", "-baseline"), paths, strict=False)))

    from w2v.cli.answering import printing
    from w2v.commands.score_reports import print_changes
    from w2v.formats.loading import read_model
    from w2v.vectors.comparison import Run, changes

    with printing(settings.output, paths) as printer:
        models = (read_model(path, settings) for path in paths)
        first, second, *baseline = (
            Run(each.name, each.word_vectors(), each.counts if each.counts.any() else None) for each in models
        )
        print_changes(printer, changes(first, second, settings.top, *baseline), settings.json)
