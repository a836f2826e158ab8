"""Printing vectors, neighbours and the parts of a model in the shapes that fastText's commands give them."""

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.cli.answering import SOME_UNKNOWN, line_batches, printing
from w2v.errors import Error
from w2v.fasttext import load_model, tokenize
from w2v.formats.fasttext.file import arguments_of
from w2v.settings.corpus import Columns

_HEADER_FIELDS = 13
_ROWS_AT_ONCE = 1000


def print_neighbours(path: str, k: int, length: int, prompt: str) -> int:
    """Answer each query of `length` words on stdin, after a prompt, and return the exit status."""
    status, words = 0, list[str]()
    with printing("-", [path]) as printer:
        model = load_model(path)
        ask = model.get_nearest_neighbors if length == 1 else model.get_analogies
        printer.text(prompt if length == 1 else f"Loading model {report.printable(path)}\n{prompt}")
        for lines in line_batches(printer):
            words += [word for line in lines for word in tokenize(line)]
            while len(words) >= length:
                query, words = words[:length], words[length:]
                try:
                    printer.lines(f"{word} {cosine:g}" for cosine, word in ask(*query, k=k))  # type: ignore[misc, arg-type]
                except Error as error:
                    report.warning(str(error))
                    status = SOME_UNKNOWN
                printer.text(prompt)
    if words:
        raise Error(f"an analogy needs three words, and the last has only {' '.join(words)!r}")
    return status


def print_vectors(path: str, reading: Columns | None = None) -> None:
    """Print the vector of each word on stdin, or with settings for `reading` text that of each line."""
    zeros, of_lines = 0, reading is not None
    with printing("-", [path]) as printer:
        model = load_model(path)
        for lines in line_batches(printer, settings=reading):
            for text in lines if of_lines else [word for line in lines for word in tokenize(line)]:
                vector = model.get_sentence_vector(text) if of_lines else model.get_word_vector(text)
                zeros += bool(text.strip()) and not vector.any()
                printer.lines([("" if of_lines else f"{text} ") + _values(vector)])
    if zeros:
        report.warning(
            f"the model knows nothing of {zeros:,} of the {'lines' if of_lines else 'words'}, which got zeros"
        )


def print_subwords(path: str, word: str) -> None:
    """Print the word if it is known and then its n-grams, each with its row."""
    with printing("-", [path]) as printer:
        model = load_model(path)
        spellings, rows = model.get_subwords(word)
        vectors = model._loaded.input_rows(rows)
        printer.lines(f"{each} {_values(row)}" for each, row in zip(spellings, vectors, strict=True))


def print_part(path: str, part: str) -> None:
    """Print one part of a model."""
    with printing("-", [path]) as printer:
        model = load_model(path)
        loaded = model._loaded
        if part == "args":
            fields = list(arguments_of(loaded.model).items())[:_HEADER_FIELDS]
            printer.lines(f"{name} {value:g}" if name == "t" else f"{name} {value}" for name, value in fields)
        elif part == "dict":
            kinds = {
                "word": model.get_words(True),
                **({"label": model.get_labels(True)} if loaded.labels else {}),
            }
            lines = [
                f"{token} {count} {kind}" for kind, found in kinds.items() for token, count in zip(*found, strict=True)
            ]
            printer.lines([str(len(lines)), *lines])
        else:
            outputs = model.get_output_matrix()  # This refuses a quantized model.
            rows, size = outputs.shape if part == "output" else loaded.input_shape
            printer.lines([f"{rows} {size}"])
            for start in range(0, rows, _ROWS_AT_ONCE):
                numbers = np.arange(start, min(start + _ROWS_AT_ONCE, rows))
                block = outputs[numbers] if part == "output" else loaded.input_rows(numbers)
                printer.text((" ".join(["%g"] * size) + "\n") * len(block) % tuple(block.ravel().tolist()))


def _values(vector: Floats) -> str:
    return "%.5g " * len(vector) % tuple(vector.tolist())
