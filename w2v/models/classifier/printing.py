"""Printing a classifier's predictions and scores, as fastText does or as JSON."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.cli.answering import Printer, input_batches, printing
from w2v.cli.command import require_matplotlib
from w2v.corpus.blocks import line_blocks
from w2v.formats.loading import read_model
from w2v.formats.output import Outputs
from w2v.models.classifier.confusion import Confusion
from w2v.models.classifier.flags import Predicting, Testing
from w2v.models.classifier.predictor import Predictions, Predictor
from w2v.models.classifier.scores import Scores
from w2v.parallel import ordered_map
from w2v.settings.general import Decoding
from w2v.streams import list_files


def print_predictions(
    settings: Predicting, path: str, file: str, k: int, threshold: float, with_probabilities: bool
) -> None:
    """Print one line for each line of `file`."""
    with printing(settings.output, [path, file]) as printer:
        predictor = Predictor(read_model(path, Decoding()))
        names = [label.decode(errors="backslashreplace") for label in predictor.labels]
        shown, length = np.array([report.printable(name) for name in names], object), predictor.block_bytes(k)
        for pieces in input_batches(file, settings, printer):
            blocks = line_blocks(pieces, length)
            for found in ordered_map(lambda block: predictor.predict(block, k, threshold), blocks, settings.workers):
                if settings.json:
                    for labels, chances in _pairs(found):
                        printer.json(
                            labels=[names[label] for label in labels], probabilities=[float(f"{p:g}") for p in chances]
                        )
                else:
                    printer.text(_text(found, shown, with_probabilities))


def _pairs(found: Predictions) -> Iterator[tuple[list[int], list[float]]]:
    for labels, chances in zip(found.labels.tolist(), found.probabilities.tolist(), strict=True):
        count = labels.index(-1) if labels[-1] < 0 else len(labels)
        yield labels[:count], chances[:count]


def _text(found: Predictions, names: NDArray[Any], with_probabilities: bool) -> str:
    """Return the lines for some predictions. One `%` formats them all, which is several times quicker than a loop."""
    is_label = found.labels >= 0
    counts, fields = is_label.sum(axis=1), names[found.labels[is_label]].tolist()
    if with_probabilities:
        fields = chain.from_iterable(zip(fields, found.probabilities[is_label].tolist(), strict=True))
    layouts = {
        count: " ".join(["%s %g" if with_probabilities else "%s"] * count) + "\n" for count in set(counts.tolist())
    }
    return "".join(map(layouts.__getitem__, counts.tolist())) % tuple(fields)


def print_scores(settings: Testing, path: str, file: str, k: int, threshold: float, by_label: bool) -> None:
    """Print the precision and the recall on the lines of `file`, and write the matrix of `-confusion`."""
    format = settings.confusion_format
    if format != "tsv":
        require_matplotlib("a picture")
    with Outputs([path, file, settings.font or "-", "-"]) as outputs:
        answers = outputs.add(settings.output, "answers")
        matrix = outputs.add(settings.confusion, format) if settings.confusion else None
        list_files([file])  # A missing file is refused before a large model is read.
        model = read_model(path, Decoding())
        predictor = Predictor(
            replace(model, settings={**model.settings, "label": settings.for_model(model.settings).label})
        )
        confusion = Confusion(predictor) if matrix else None
        scores = Scores.of_file(predictor, file, settings, k, threshold, settings.workers, confusion=confusion)
        if matrix and confusion:
            with matrix.open() as stream:
                confusion.write(stream, format, settings.font)
        names = [label.decode(errors="backslashreplace") for label in predictor.labels] if by_label else []
        with answers.open() as stream:
            _print_scores(Printer(stream), scores, names, k, settings.json)
        if math.isnan(scores.precision()):
            report.warning(f"no label reaches the threshold {threshold:g}, so there is no precision")


def _print_scores(printer: Printer, scores: Scores, names: list[str], k: int, as_json: bool) -> None:
    """Print the scores of the labels with these `names`, if there are any, and then those of all together."""
    if as_json:
        labels = [{"label": name, **_record(scores, row)} for row, name in enumerate(names)]
        printer.json(lines=scores.lines, k=k, **_record(scores, None), **({"labels": labels} if labels else {}))
        return
    for row, name in enumerate(names):
        precision, recall, f1 = (
            "-" * 8 if value is None else f"{value:.6f}" for value in _record(scores, row).values()
        )
        printer.lines([f"F1-Score : {f1}  Precision : {precision}  Recall : {recall}   {name}"])
    style = ".3f" if names else ".3g"
    printer.lines([f"N\t{scores.lines}", f"P@{k}\t{scores.precision():{style}}", f"R@{k}\t{scores.recall():{style}}"])


def _record(scores: Scores, label: int | None) -> dict[str, float | None]:
    values = {"precision": scores.precision(label), "recall": scores.recall(label), "f1": scores.f1(label)}
    return {name: None if math.isnan(value) else value for name, value in values.items()}
