"""Printing the scores of `w2v accuracy`, `w2v similarity` and `w2v compare`, as text or as JSON."""

from collections.abc import Iterable, Iterator

from w2v.cli.answering import Printer
from w2v.vectors.comparison import Change
from w2v.vectors.evaluation import AnalogyScore, Correlation, Section, accuracy_record

_SEMANTIC_SECTIONS = 5
"""The C tool counts the first five sections as semantic, as they are in `questions-words.txt`."""


def print_accuracy(printer: Printer, sections: list[Section], scores: list[AnalogyScore], as_json: bool) -> None:
    """Print the scores of the sections, as C `compute-accuracy` does or as JSON."""
    if as_json:
        printer.json(**accuracy_record(sections, scores))
    else:
        printer.lines(_report([section.name for section in sections], scores))


def print_correlations(printer: Printer, names: list[str], results: list[Correlation], as_json: bool) -> None:
    """Print the two correlations of each set of pairs, and how many pairs they cover. Several sets get their names."""
    for name, found in zip(names, results, strict=True):
        if as_json:
            printer.json(**found._asdict(), name=name)
            continue
        printer.lines([f"{name}:"] if names[1:] else [])
        printer.lines([f"Spearman: {found.spearman:.4f}", f"Pearson: {found.pearson:.4f}"])
        printer.lines([f"Pairs seen / total: {found.seen} {found.total}   {100 * found.seen / found.total:.2f} %"])


def print_changes(printer: Printer, changes: Iterable[Change], as_json: bool) -> None:
    """Print a line for the change of each word."""
    for change in changes:
        if as_json:
            fields = change._asdict().items()
            printer.json(**{name: round(value, 6) if isinstance(value, float) else value for name, value in fields})
        else:
            printer.fields([(change.word, f"{change.cosine:.6f}", f"{change.overlap:.6f}")])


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
