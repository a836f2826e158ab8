"""The report of C `compute-accuracy`, and the same figures as JSON."""

from collections.abc import Iterator

from w2v.cli.answering import Printer
from w2v.vectors.evaluation import AnalogyScore

_SEMANTIC_SECTIONS = 5
"""The C tool goes by position, as `questions-words.txt` is laid out."""


def print_accuracy(printer: Printer, names: list[str], tallies: list[AnalogyScore], as_json: bool) -> None:
    if as_json:
        sections = [{"name": name, **_fields(tally)} for name, tally in zip(names, tallies, strict=True)]
        printer.json(**_fields(AnalogyScore.sum(tallies)), sections=sections)
    else:
        printer.lines(_report(names, tallies))


def _fields(tally: AnalogyScore) -> dict[str, object]:
    return {"accuracy": tally.accuracy, **tally._asdict()}


def _report(names: list[str], tallies: list[AnalogyScore]) -> Iterator[str]:
    for done, (name, tally) in enumerate(zip(names, tallies, strict=True), 1):
        so_far = tallies[:done]
        total, semantic, syntactic = (
            _percent(AnalogyScore.sum(part).accuracy)
            for part in (so_far, so_far[:_SEMANTIC_SECTIONS], so_far[_SEMANTIC_SECTIONS:])
        )
        yield f"{name}:"
        yield f"ACCURACY TOP1: {_percent(tally.accuracy)} %  ({tally.right} / {tally.seen})"
        yield f"Total accuracy: {total} %   Semantic accuracy: {semantic} %   Syntactic accuracy: {syntactic} % "
    _, seen, asked = AnalogyScore.sum(tallies)
    yield f"Questions seen / total: {seen} {asked}   {_percent(seen / asked)} % "


def _percent(share: float | None) -> str:
    return "n/a" if share is None else f"{100 * share:.2f}"
