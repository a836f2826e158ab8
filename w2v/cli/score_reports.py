"""Printing the scores of `w2v accuracy` and `w2v similarity`, as text or as JSON."""

from collections.abc import Iterator

from w2v.cli.answering import Printer
from w2v.vectors.evaluation import AnalogyScore, Correlation

_SEMANTIC_SECTIONS = 5
"""The C tool takes so many first sections for the semantic ones, as they are in `questions-words.txt`."""


def print_accuracy(printer: Printer, names: list[str], scores: list[AnalogyScore], as_json: bool) -> None:
    """Print the scores of the sections with these `names`, as C `compute-accuracy` does or as JSON."""
    if as_json:
        sections = [{"name": name, **_fields(score)} for name, score in zip(names, scores, strict=True)]
        printer.json(**_fields(AnalogyScore.sum(scores)), sections=sections)
    else:
        printer.lines(_report(names, scores))


def print_correlation(printer: Printer, found: Correlation, as_json: bool) -> None:
    """Print the two correlations, and how many of the pairs they cover."""
    if as_json:
        printer.json(**found._asdict())
    else:
        printer.lines([f"Spearman: {found.spearman:.4f}", f"Pearson: {found.pearson:.4f}"])
        printer.lines([f"Pairs seen / total: {found.seen} {found.total}   {100 * found.seen / found.total:.2f} %"])


def _fields(score: AnalogyScore) -> dict[str, object]:
    return {"accuracy": score.accuracy, **score._asdict()}


def _report(names: list[str], scores: list[AnalogyScore]) -> Iterator[str]:
    for done, (name, score) in enumerate(zip(names, scores, strict=True), 1):
        so_far = scores[:done]
        total, semantic, syntactic = (
            _percent(AnalogyScore.sum(part).accuracy)
            for part in (so_far, so_far[:_SEMANTIC_SECTIONS], so_far[_SEMANTIC_SECTIONS:])
        )
        yield f"{name}:"
        yield f"ACCURACY TOP1: {_percent(score.accuracy)} %  ({score.right} / {score.seen})"
        yield f"Total accuracy: {total} %   Semantic accuracy: {semantic} %   Syntactic accuracy: {syntactic} % "
    _, seen, asked = AnalogyScore.sum(scores)
    yield f"Questions seen / total: {seen} {asked}   {_percent(seen / asked)} % "


def _percent(share: float | None) -> str:
    return "n/a" if share is None else f"{100 * share:.2f}"
