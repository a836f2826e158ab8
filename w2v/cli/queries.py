"""The loops that read queries and print neighbours, vectors or n-grams, as text or as JSON."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.cli.answering import SOME_UNKNOWN, Printer, argument_words, line_batches, printing, query_batches, split_words
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import Error, UsageError
from w2v.formats.loading import read_model
from w2v.model import Model
from w2v.settings.queries import Neighbours
from w2v.text.word_lists import read_word_list
from w2v.vectors.sentences import Pooler, Whitening
from w2v.vectors.word_vectors import (
    Query,
    Results,
    WordVectors,
    all_neighbours,
    answer,
    subset,
    unknown_words,
    word_index,
)

Ranking = Callable[[Sequence[Query], int, WordVectors | None], Iterator[Results]]
"""Yields the best words for each query. It is given how many to list, and the only words that it may list, if any."""


class QueryStyle(NamedTuple):
    """How one command reads a query, and the prompt and the column title that it prints on a terminal."""

    query: Callable[[list[str]], Query]
    prompt: str
    title: str
    single_words: bool = True
    """Whether one word alone is a query."""
    score: str = "cosine"
    """What the results are ranked by: `cosine` or `probability`."""
    ranking: Callable[[Model, WordVectors], Ranking] = lambda _, vectors: partial(answer, vectors)
    """Makes the ranking of a model with these vectors. The default is by cosine."""

    def shown(self, score: float) -> str:
        """Return a score as text. Six decimals would show many probabilities as 0."""
        return f"{score:.6f}" if self.score == "cosine" else f"{score:.6g}"


class _Request(NamedTuple):
    """One line of the input, with its query if that can be answered."""

    words: list[str]
    query: Query | None
    fault: dict[str, object]
    """Why there is no query, as JSON fields: a program that waits for an answer gets one all the same."""


def list_results(style: QueryStyle, settings: Neighbours, path: str, words: list[str]) -> int:
    """Answer the query in `words`, or else those on stdin, and return the exit status."""
    faults: set[str] = set()
    with printing(settings.output, [path, settings.among or path]) as printer:
        model, vectors, among = _load(settings, path)
        ranking = style.ranking(model, vectors)
        prompt = "" if settings.json else style.prompt
        for lines in query_batches(words, vectors, printer, prompt, style.single_words):
            batch = [_parse(style, vectors, line) for line in lines]
            queries = [each.query for each in batch if each.query]
            answers = ranking(queries, settings.top, among)
            for each in batch:
                faults.update(each.fault)
                _print_results(printer, style, vectors, each, next(answers) if each.query else [], settings.json)
    return 1 if "error" in faults else SOME_UNKNOWN if faults else 0


def list_all_neighbours(style: QueryStyle, settings: Neighbours, path: str) -> None:
    """Answer for every word but `</s>`, in the order of the file."""
    with printing(settings.output, [path, settings.among or path]) as printer:
        _, vectors, among = _load(settings, path)
        results = (vectors if among is None else among).words
        shown, asked = list(map(report.printable, results)), iter(vectors.words)
        for block in all_neighbours(vectors, None, min(settings.top, len(results)), among):
            for rows, cosines, word in zip(*(each.tolist() for each in block), asked, strict=False):
                found = zip(rows[: rows.index(-1)] if rows[-1] < 0 else rows, cosines, strict=False)
                if word == SENTENCE_END:
                    continue
                if settings.json or printer.on_terminal:
                    named = [(results[row], cosine) for row, cosine in found]
                    _print_results(
                        printer, style, vectors, _Request([word], Query.sum([word]), {}), named, settings.json
                    )
                else:  # The same lines as from `_print_results`, without looking through every word again.
                    query = report.printable(word)
                    printer.text("".join([f"{query}\t{shown[row]}\t{cosine:.6f}\n" for row, cosine in found]))


def _load(settings: Neighbours, path: str) -> tuple[Model, WordVectors, WordVectors | None]:
    """Return the model, its vectors, and those of `-among`."""
    listed = read_word_list(settings.among) if settings.among else None
    model = read_model(path, settings)
    vectors = model.word_vectors()
    if listed and not any(word in vectors for word in listed):
        raise Error(f"no line of {settings.among} is a known word, such as {listed[0][:60]!r}; put one on each line")
    return model, vectors, subset(vectors, listed) if listed else None


def _print_results(
    printer: Printer, style: QueryStyle, vectors: WordVectors, request: _Request, results: Results, as_json: bool
) -> None:
    query = " ".join(request.words)
    if as_json:
        listed = [{"word": word, style.score: float(style.shown(score))} for word, score in results]
        printer.json(query=query, results=listed, **request.fault)
    elif not printer.on_terminal:
        printer.fields((query, word, style.shown(score)) for word, score in results)
    elif request.query:
        _print_table(printer, style, vectors, request.words, results)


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
    printer.lines(f"{report.printable(word):>50}\t\t{style.shown(score)}" for word, score in results)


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


def print_sentence_vectors(
    printer: Printer, vectors: WordVectors, whitening: Whitening | None, arguments: list[str], as_json: bool
) -> bool:
    """Print the vector of `arguments`, or of each line on stdin, and return whether every word had a vector.

    Even an empty line or `EXIT` gets a vector, so that line n of the output belongs to line n of the input.
    """
    pooler = Pooler(vectors, whitening)
    batches = ([split_words(line, vectors) for line in lines] for lines in line_batches(printer) if lines)
    for sentences in [[argument_words(arguments, vectors)]] if arguments else batches:
        means = pooler.embed(sentences)
        if as_json:
            for words, mean in zip(sentences, means, strict=True):
                printer.json(sentence=" ".join(words), vector=_listed(mean))
        else:
            printer.rows(None, means)
    pooler.warn_of_unknown_words()
    return not pooler.unknown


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
