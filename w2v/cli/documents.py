"""The vectors of lines and documents: printing them, saving them under their ids, and searching them by a text."""

import io
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from w2v import report
from w2v.cli.answering import SOME_UNKNOWN, Printer, argument_words, line_batches, printing, split_words
from w2v.cli.queries import QueryStyle, answer_queries, json_vector, read_among, refuse_file_names
from w2v.corpus.blocks import LONGEST_WORD_BYTES, SENTENCE_END, words_of
from w2v.corpus.columns import as_line
from w2v.errors import Error, UsageError
from w2v.formats.documents import EmbeddingRecord, record_path, recorded_pooling
from w2v.formats.loading import read_model, read_vectors
from w2v.formats.output import Outputs
from w2v.formats.saving import VectorOutput
from w2v.model import Model
from w2v.settings.general import Decoding
from w2v.settings.queries import Distance, Lookup
from w2v.streams import display_name, utf8_only
from w2v.streams.tables.reader import read_columns
from w2v.vectors.sentences import Pooler
from w2v.vectors.word_vectors import Query, Results, WordVectors, answer, shortened

Documents = tuple[list[str], list[list[str]]]
"""The ids of some documents, and the words of each."""

_OWN_ID = "give each document a short id of its own, or leave out -id-column to number them"


def print_documents(settings: Lookup, path: str, arguments: list[str]) -> int:
    """Print the vector of `arguments` or of each line, and return the exit status.

    Even an empty line or `EXIT` gets a vector, so that line n of the output belongs to line n of the input.
    """
    with printing(settings.output, [path, settings.input]) as printer:
        model = _read_model(path, settings)
        pooler = Pooler.of(vectors := model.word_vectors(), model.counts, settings.pooling)
        for ids, sentences in _documents(settings, model, vectors, arguments, printer):
            means = pooler.embed(sentences)
            if not settings.json:
                printer.rows(ids if settings.id_column else None, means)
                continue
            for name, words, mean in zip(ids, sentences, means, strict=True):
                named = {"id": name} if settings.id_column else {}
                printer.json(**named, sentence=" ".join(words), vector=json_vector(mean))
    pooler.warn_of_unknown_words()
    return SOME_UNKNOWN if pooler.unknown else 0


def save_documents(settings: Lookup, path: str, arguments: list[str]) -> int:
    """Write a vector file with a row for each document, and its record. Return the exit status.

    Nearly every collection has rare words, so the status tells only of documents in which no word is known.
    """
    if settings.where and not (settings.id_column or settings.group_by):
        raise UsageError("-where leaves rows out, so the documents' numbers would not be their rows'; add -id-column")
    with Outputs([path, settings.input]) as outputs:
        output = VectorOutput(outputs, settings.output, None)
        record = outputs.add(record_path(settings.output), "json") if output.output.file else None
        model = _read_model(path, settings)
        pooler = Pooler.of(vectors := model.word_vectors(), model.counts, settings.pooling)
        names, parts, unknown = list[str](), [vectors.matrix[:0]], list[str]()
        with report.meter("Embedding", unit="documents") as meter:
            for ids, sentences in _documents(settings, model, vectors, arguments, Printer(io.BytesIO())):
                parts.append(pooler.embed(sentences))
                unknown += [ids[at] for at in np.flatnonzero(~parts[-1].any(axis=1)) if sentences[at]]
                names += ids
                meter.update(len(names))
        matrix = np.concatenate(parts)
        if not matrix.any():
            raise Error(f"no word of {display_name(settings.input)} has a vector in {path}; give text like its corpus")
        output.write(Model.of_vectors(names, matrix))
        if record:
            with record.open() as stream:
                EmbeddingRecord.of(model, settings.pooling, matrix).write(stream)
    pooler.warn_of_unknown_words()
    if unknown:
        report.warning(f"{len(unknown):,} of the documents have no known word and get zeros, such as '{unknown[0]}'")
    report.summary(f"Embedded {len(names):,} documents")
    return SOME_UNKNOWN if unknown else 0


def search_documents(style: QueryStyle, settings: Distance, path: str, words: list[str]) -> int:
    """List the documents nearest to the text of `words`, or to each line of stdin, and return the exit status."""
    assert settings.model
    with printing(settings.output, [path, settings.model, settings.among or path]) as printer:
        documents, model = read_vectors(path, Decoding()), read_model(settings.model, settings)
        pooling = recorded_pooling(path, documents.matrix, model)
        pooler = Pooler.of(vectors := model.word_vectors(), model.counts, pooling)
        among = read_among(settings, documents)

        def ranking(queries: Sequence[Query]) -> Iterator[Results]:
            means = pooler.embed([query.words for query in queries])
            return answer(documents, [Query([], [], offsets=[mean]) for mean in means], settings.top, among)

        of_texts = style._replace(skips_unknown=True, tokenizer=model.tokenizer)
        return answer_queries(printer, of_texts, vectors, ranking, words, settings.json)


def _read_model(path: str, settings: Lookup) -> Model:
    """Read the model. `-encoding` is that of the text if a flag says what text to read, and otherwise the model's."""
    with utf8_only("convert it first, with w2v convert -encoding") if settings.names_text else nullcontext():
        return read_model(path, Decoding() if settings.names_text else settings)


def _documents(
    settings: Lookup, model: Model, vectors: WordVectors, arguments: list[str], printer: Printer
) -> Iterator[Documents]:
    """Yield the one document in `arguments`, or else those of the input in batches."""
    refuse_file_names(arguments, vectors, "-input ")
    if arguments:
        words = argument_words(arguments, vectors)
        yield ["1"], [model.tokenized([" ".join(words)])[0].split() if model.tokenizer else words]
        return
    for ids, lines in _named_lines(settings) if settings.id_column else _numbered_lines(settings, printer):
        yield ids, [split_words(line, vectors) for line in model.tokenized(lines)]


def _numbered_lines(settings: Lookup, printer: Printer) -> Iterator[tuple[list[str], list[str]]]:
    reading, first = settings if settings.names_text else replace(settings, encoding="utf-8"), 1
    with nullcontext() if settings.names_text else utf8_only("convert it, or read it with -input - and -encoding"):
        for lines in line_batches(printer, settings=reading, path=settings.input):
            yield list(map(str, range(first, first := first + len(lines)))), lines


def _named_lines(settings: Lookup) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the ids and the texts of a table's rows. An id becomes one word, with `_` for its white space.

    A row with neither is no document.
    """
    assert settings.column
    assert settings.id_column
    seen = set[str]()
    batches = read_columns([settings.input], [settings.id_column, settings.column], settings)
    for file, numbers, (cells, texts) in batches:
        rows = zip(numbers, ["_".join(words_of(cell)) for cell in cells], map(as_line, texts), strict=True)
        filled = [(number, name, text) for number, name, text in rows if name or text.strip()]
        for number, name, _ in filled:
            if name in seen:
                raise Error(f"{file}, row {number:,}: the id '{shortened(name)}' is repeated; {_OWN_ID}")
            if not name or name == SENTENCE_END or len(name.encode()) > LONGEST_WORD_BYTES:
                cause = f"'{shortened(name)}' cannot name a vector" if name else "is missing"
                raise Error(f"{file}, row {number:,}: the id {cause}; {_OWN_ID}")
            seen.add(name)
        yield [name for _, name, _ in filled], [text for _, _, text in filled]
