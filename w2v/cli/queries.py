"""The loops that read queries and print neighbours, vectors or n-grams, as text or as JSON."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.cli.answering import SOME_UNKNOWN, Printer, printing, query_batches
from w2v.cli.command import query_arguments, required
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import UsageError
from w2v.formats.loading import read_model
from w2v.model import Model
from w2v.settings.queries import NeighbourLists, Neighbours
from w2v.text.tokenizer import Pipeline
from w2v.text.word_lists import read_word_list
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

_QUERIES_AT_ONCE = 4096
_printable = lru_cache(1 << 20)(report.printable)


class QueryStyle(NamedTuple):
    """How one command reads a query, and the prompt and the column title that it prints on a terminal."""

    query: Callable[[list[str]], Query]
    prompt: str
    title: str
    single_words: bool = True
    """Whether one word alone is a query."""
    score: str = "cosine"
    """What the results are ranked by: `cosine` or `probability`."""
    ranking: Callable[[Model, WordVectors], Ranking] | None = None
    """Makes the ranking of a model with these vectors. Without it, words are ranked by cosine."""
    skips_unknown: bool = False
    """Whether a query with some unknown words is answered from the others."""
    tokenizer: Pipeline | None = None
    """The model's tokenizer, if it has one and the queries are texts."""

    @property
    def score_format(self) -> str:
        """How a score is printed. Six decimals would show many probabilities as 0."""
        return ".6f" if self.score == "cosine" else ".6g"


class _Request(NamedTuple):
    """One line of the input, with its query if that can be answered."""

    words: list[str]
    query: Query | None
    fault: dict[str, object]
    """What is wrong with the line, as JSON fields: a program that waits for an answer gets one all the same."""


def list_words(style: QueryStyle, settings: NeighbourLists, arguments: list[str]) -> int:
    """Run a command with the arguments `VECTORS [WORD...]` and the flag `-all`, and return the exit status."""
    if not settings.all:
        return list_results(style, settings, *query_arguments(arguments, settings.among))
    if arguments[1:]:
        raise UsageError("-all 1 answers for every word, so it takes none; leave out the words or the flag")
    (path,) = required(arguments, "VECTORS")
    with printing(settings.output, [path, settings.among or path]) as printer:
        model = read_model(path, settings)
        among = read_among(settings, vectors := model.word_vectors())
        if style.ranking:
            answers = _rank_all(style.ranking(model, vectors), vectors.words, settings.top, among)
        else:
            answers = _nearest_to_all(vectors, settings.top, among)
        for word, results in zip(vectors.words, answers, strict=True):
            if word != SENTENCE_END:
                _print_results(printer, style, vectors, _Request([word], Query.sum([word]), {}), results, settings.json)
    return 0


def list_results(style: QueryStyle, settings: Neighbours, path: str, words: list[str]) -> int:
    """Answer the query in `words`, or else those on stdin, from the file at `path`. Return the exit status."""
    with printing(settings.output, [path, settings.among or path]) as printer:
        model = read_model(path, settings)
        among = read_among(settings, vectors := model.word_vectors())
        ranking = style.ranking(model, vectors) if style.ranking else partial(answer, vectors)
        return answer_queries(
            printer, style, vectors, lambda queries: ranking(queries, settings.top, among), words, settings.json
        )


def answer_queries(
    printer: Printer,
    style: QueryStyle,
    vectors: WordVectors,
    rank: Callable[[Sequence[Query]], Iterator[Results]],
    words: list[str],
    as_json: bool,
) -> int:
    """Print what `rank` gives for `words` or for each line of stdin, and return the exit status."""
    refuse_file_names(words, vectors, "< ")
    faults: set[str] = set()
    prompt = "" if as_json else style.prompt
    for lines in query_batches(words, vectors, printer, prompt, style.single_words, style.tokenizer):
        batch = [_parse(style, vectors, line) for line in lines]
        answers = rank([each.query for each in batch if each.query])
        for each in batch:
            faults.update(each.fault)
            _print_results(printer, style, vectors, each, next(answers) if each.query else [], as_json)
    return 1 if "error" in faults else SOME_UNKNOWN if faults else 0


def read_among(settings: Neighbours, vectors: WordVectors) -> WordVectors | None:
    """Return the vectors of the words in the file of `-among`, if there is one."""
    return subset(vectors, read_word_list(settings.among), f"line of {settings.among}") if settings.among else None


def refuse_file_names(arguments: list[str], vectors: WordVectors, remedy: str) -> None:
    """Refuse a query that consists of names of files, which the user meant to be read. `remedy` goes before a name."""
    if arguments and all(argument not in vectors and os.path.isfile(argument) for argument in arguments):
        raise UsageError(f"{arguments[0]} is a file, and words are expected here; read it with {remedy}{arguments[0]}")


def _rank_all(ranking: Ranking, words: list[str], top: int, among: WordVectors | None) -> Iterator[Results]:
    """Yield the results for each of `words` as a query of its own."""
    with report.meter("Ranking", len(words)) as meter:
        for start in range(0, len(words), _QUERIES_AT_ONCE):
            meter.update(start)
            yield from ranking([Query.sum([word]) for word in words[start : start + _QUERIES_AT_ONCE]], top, among)


def _nearest_to_all(vectors: WordVectors, top: int, among: WordVectors | None) -> Iterator[Results]:
    """Yield each word's neighbours by cosine, with a search that is faster than `_rank_all` for many words."""
    listed = (vectors if among is None else among).words
    for block in all_neighbours(vectors, None, min(top, len(listed)), among):
        for rows, cosines in zip(*(each.tolist() for each in block), strict=True):
            yield [(listed[row], cosine) for row, cosine in zip(rows, cosines, strict=True) if row >= 0]


def _print_results(
    printer: Printer, style: QueryStyle, vectors: WordVectors, request: _Request, results: Results, as_json: bool
) -> None:
    query = " ".join(request.words)
    if as_json:
        listed = [{"word": word, style.score: float(format(score, style.score_format))} for word, score in results]
        printer.json(query=query, results=listed, **request.fault)
    elif not printer.on_terminal:
        query, layout = report.printable(query), style.score_format
        printer.text("".join([f"{query}\t{_printable(word)}\t{score:{layout}}\n" for word, score in results]))
    elif request.query:
        _print_table(printer, style, vectors, request.words, results)


def _parse(style: QueryStyle, vectors: WordVectors, words: list[str]) -> _Request:
    try:
        query = style.query(words)
    except UsageError as error:
        report.warning(str(error))
        return _Request(words, None, {"error": str(error)})
    unknown = unknown_words(vectors, words)
    if not unknown:
        return _Request(words, query, {})
    known = [word for word in words if word not in unknown]
    return _Request(words, style.query(known) if known and style.skips_unknown else None, {"unknown": unknown})


def _print_table(printer: Printer, style: QueryStyle, vectors: WordVectors, words: list[str], results: Results) -> None:
    """Print one query's results as the C tool does on a terminal."""
    for word in words:
        row = word_index(vectors, word)
        printer.lines(["", f"Word: {report.printable(word)}  Position in vocabulary: {-1 if row is None else row}"])
    printer.lines(["", f"{'Word':>50}{style.title:>22}", "-" * 72])
    printer.lines(f"{report.printable(word):>50}\t\t{score:{style.score_format}}" for word, score in results)


def print_word_vectors(printer: Printer, vectors: WordVectors, arguments: list[str], as_json: bool) -> bool:
    """Print the vector of each word in `arguments` or on stdin, and return whether every word had one."""
    refuse_file_names(arguments, vectors, "< ")
    all_known = True
    for queries in query_batches(arguments, vectors, printer, "" if as_json else "Enter words (EXIT to break): "):
        words = [word for query in queries for word in query]
        unknown = set(unknown_words(vectors, words))
        all_known = all_known and not unknown
        if as_json:
            for word in words:
                printer.json(word=word, vector=None if word in unknown else json_vector(vectors[word]))
        elif known := [word for word in words if word not in unknown]:
            printer.rows(known, np.array([vectors[word] for word in known]))
    return all_known


def json_vector(vector: Floats) -> list[float]:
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
