"""The loops that read queries and print neighbours, vectors or n-grams, as text or as JSON."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.cli.answering import SOME_UNKNOWN, Printer, argument_words, line_batches, printing, query_batches, split_words
from w2v.errors import UsageError
from w2v.formats.loading import read_vectors
from w2v.settings.queries import Neighbours
from w2v.vectors.sentences import SentenceAverager
from w2v.vectors.word_vectors import (
    Query,
    Results,
    WordVectors,
    answer,
    unknown_words,
    word_index,
)


class QueryStyle(NamedTuple):
    """How one command reads a query, and the prompt and the column title that its C original prints."""

    query: Callable[[list[str]], Query]
    prompt: str
    title: str
    single_words: bool = True
    """Whether one word alone is a query."""


class _Request(NamedTuple):
    """One line of the input, with its query if that can be answered."""

    words: list[str]
    query: Query | None
    fault: dict[str, object]
    """Why there is no query, as JSON fields: a program that waits for an answer gets one all the same."""


def list_neighbours(style: QueryStyle, settings: Neighbours, path: str, words: list[str]) -> int:
    """Answer the query in `words`, or else those on stdin, and return the exit status."""
    faults: set[str] = set()
    with printing(settings.output, [path]) as printer:
        vectors = read_vectors(path, settings)
        prompt = "" if settings.json else style.prompt
        for lines in query_batches(words, vectors, printer, prompt, style.single_words):
            batch = [_parse(style, vectors, line) for line in lines]
            answers = answer(vectors, [each.query for each in batch if each.query], settings.top)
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
                    _print_table(printer, style, vectors, each.words, results)
    return 1 if "error" in faults else SOME_UNKNOWN if faults else 0


def _parse(style: QueryStyle, vectors: WordVectors, words: list[str]) -> _Request:
    try:
        query = style.query(words)
    except UsageError as error:
        report.warning(str(error))
        return _Request(words, None, {"error": str(error)})
    unknown = unknown_words(vectors, words)
    return _Request(words, None, {"unknown": unknown}) if unknown else _Request(words, query, {})


def _print_table(printer: Printer, style: QueryStyle, vectors: WordVectors, words: list[str], results: Results) -> None:
    """Print one query's results as the C tool does on a terminal."""
    for word in words:
        row = word_index(vectors, word)
        printer.lines(["", f"Word: {report.printable(word)}  Position in vocabulary: {-1 if row is None else row}"])
    printer.lines(["", f"{'Word':>50}{style.title:>22}", "-" * 72])
    printer.lines(f"{report.printable(word):>50}\t\t{cosine:.6f}" for word, cosine in results)


def print_word_vectors(printer: Printer, vectors: WordVectors, arguments: list[str], as_json: bool) -> bool:
    """Print the vector of each word in `arguments` or on stdin, and return whether every word had one."""
    all_known = True
    for queries in query_batches(arguments, vectors, printer, "" if as_json else "Enter words (EXIT to break): "):
        words = [word for query in queries for word in query]
        unknown = set(unknown_words(vectors, words))
        all_known = all_known and not unknown
        if as_json:
            for word in words:
                printer.json(word=word, vector=None if word in unknown else _listed(vectors[word]))
        elif known := [word for word in words if word not in unknown]:
            printer.rows(known, np.array([vectors[word] for word in known]))
    return all_known


def print_sentence_vectors(printer: Printer, vectors: WordVectors, arguments: list[str], as_json: bool) -> bool:
    """Print the mean vector of `arguments`, or of each line on stdin, and return whether every word had a vector.

    Even an empty line or `EXIT` gets a vector, so that line n of the output belongs to line n of the input.
    """
    averager = SentenceAverager(vectors)
    batches = ([split_words(line, vectors) for line in lines] for lines in line_batches(printer) if lines)
    for sentences in [[argument_words(arguments, vectors)]] if arguments else batches:
        means = np.array([averager.mean(words) for words in sentences])
        if as_json:
            for words, mean in zip(sentences, means, strict=True):
                printer.json(sentence=" ".join(words), vector=_listed(mean))
        else:
            printer.rows(None, means)
    averager.warn_of_unknown_words()
    return not averager.unknown


def _listed(vector: Floats) -> list[float]:
    """Return the values with the fewest digits that give the same float32, not the 17 of a float64."""
    return [float(text) for text in vector.astype(str)]


def print_ngrams(printer: Printer, word: str, ngrams: list[str], rows: Floats | None, as_json: bool) -> None:
    """Print a word's n-grams, each with its row if `rows` are given."""
    if as_json:
        printer.json(word=word, ngrams=ngrams, **({} if rows is None else {"vectors": rows.tolist()}))
    elif rows is None:
        printer.lines(ngrams)
    else:
        values = ("".join(f" {value:.6f}" for value in row) for row in rows.tolist())
        printer.lines(ngram + row for ngram, row in zip(ngrams, values, strict=True))
