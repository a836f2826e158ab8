"""The loop of `distance` and `analogy`, and the three ways to print their results."""

from collections.abc import Callable
from typing import NamedTuple

from w2v import report
from w2v.cli.answering import SOME_UNKNOWN, Printer, printing, query_batches, unknown_words
from w2v.errors import UsageError
from w2v.formats.loading import read_vector_file
from w2v.settings.queries import Neighbours
from w2v.vectors.embeddings import Embeddings, Query, Results, answer, word_index


class Kind(NamedTuple):
    """How one command reads a query, and the words that its C original prints."""

    query: Callable[[list[str]], Query]
    prompt: str
    title: str
    single_words: bool = True
    """Whether one word alone is a query."""


class _Asked(NamedTuple):
    words: list[str]
    query: Query | None
    fault: dict[str, object]
    """Why there is no query, as JSON fields: a program that waits for an answer gets one all the same."""


def list_neighbours(kind: Kind, settings: Neighbours, path: str, words: list[str]) -> int:
    faults: set[str] = set()
    with printing(settings.output, [path]) as printer:
        embeddings = read_vector_file(path, settings).embeddings
        prompt = "" if settings.json else kind.prompt
        for lines in query_batches(words, embeddings, printer, prompt, kind.single_words):
            batch = [_ask(kind, embeddings, line) for line in lines]
            answers = answer(embeddings, [each.query for each in batch if each.query], settings.top)
            for each in batch:
                faults.update(each.fault)
                results = next(answers) if each.query else []
                query = " ".join(each.words)
                if settings.json:
                    listed = [{"word": word, "cosine": round(cosine, 6)} for word, cosine in results]
                    printer.json(query=query, results=listed, **each.fault)
                elif not printer.on_terminal:
                    printer.fields((query, word, f"{cosine:.6f}") for word, cosine in results)
                elif each.query:
                    _print_table(printer, kind, embeddings, each.words, results)
    return 1 if "error" in faults else SOME_UNKNOWN if faults else 0


def _ask(kind: Kind, embeddings: Embeddings, words: list[str]) -> _Asked:
    try:
        query = kind.query(words)
    except UsageError as error:
        report.warning(str(error))
        return _Asked(words, None, {"error": str(error)})
    unknown = unknown_words(embeddings, words)
    return _Asked(words, None, {"unknown": unknown}) if unknown else _Asked(words, query, {})


def _print_table(printer: Printer, kind: Kind, embeddings: Embeddings, words: list[str], results: Results) -> None:
    for word in words:
        row = word_index(embeddings, word)
        printer.lines(["", f"Word: {report.printable(word)}  Position in vocabulary: {-1 if row is None else row}"])
    printer.lines(["", f"{'Word':>50}{kind.title:>22}", "-" * 72])
    printer.lines(f"{report.printable(word):>50}\t\t{cosine:.6f}" for word, cosine in results)
