"""Printing the perplexity of a text or of each of its lines, as text or as JSON."""

import numpy as np

from w2v import report
from w2v.cli.answering import Printer, input_batches
from w2v.errors import Error
from w2v.formats.model_file import write_model
from w2v.formats.output import Outputs
from w2v.models.language.flags import PerplexitySettings
from w2v.models.language.ngram.table import UNKNOWN_LOG10
from w2v.models.language.perplexity import Scorer, TextScores, read_language_model
from w2v.streams import display_name, list_files


def print_perplexity(settings: PerplexitySettings, path: str, file: str) -> None:
    """Score `file` by the model at `path`."""
    inputs = [path, file, settings.mix or path]
    list_files(inputs)  # A missing file is refused before a large model is read.
    with Outputs(inputs) as outputs, outputs.add(settings.output, "answers").open() as stream:
        saved, printer = outputs.add(settings.save_model, "native") if settings.save_model else None, Printer(stream)
        model = read_language_model(path, settings.workers)
        other = read_language_model(settings.mix, settings.workers) if settings.mix else None
        scorer, sums = Scorer(model, other, settings.weight), np.zeros(len(TextScores._fields))
        sentences = 0
        with report.meter("Scoring") as meter:
            for pieces in input_batches(file, settings, printer):
                for scores in scorer.score_lines(pieces, settings.workers):
                    if settings.lines:
                        _print_lines(printer, scores, settings.json)
                    sums += np.array(scores)[:, scores.words > 1].sum(axis=1)  # Training skips blank lines too.
                    sentences += int(np.count_nonzero(scores.words > 1))
                    meter.update(int(TextScores(*sums).words))
        total = TextScores(*sums)
        if not settings.lines:
            if total.unknown and total.unknown == total.words - sentences:
                raise Error(
                    f"{model.name} knows no word of {display_name(file)}, so the perplexity would say nothing of it; "
                    "give text in the model's language and letter case"
                )
            _print_total(printer, total, scorer, display_name(file), settings.json)
        elif total.unknown and not scorer.has_unknown_word:
            report.warning(f"the model has no <unk>, so as in KenLM each unknown word got 10^{UNKNOWN_LOG10:g}")
        if saved:
            with saved.open() as model_stream:
                write_model(model_stream, model)


def _print_lines(printer: Printer, scores: TextScores, as_json: bool) -> None:
    if not as_json:
        numbers = np.column_stack([scores.log10, scores.perplexities]).ravel().tolist()
        printer.text("%.6f\t%.8g\n" * len(scores.log10) % tuple(numbers))
        return
    columns = scores.log10, scores.perplexities, scores.words, scores.unknown
    for log10, perplexity, words, unknown in zip(*(each.tolist() for each in columns), strict=True):
        printer.json(log10=log10, perplexity=perplexity, words=words, unknown=unknown)


def _print_total(printer: Printer, total: TextScores, scorer: Scorer, name: str, as_json: bool) -> None:
    """Print the whole text's perplexity. As in SRILM, a model without <unk> is judged by the words that it has."""
    words, unknown = int(total.words), int(total.unknown)
    if not words:
        raise Error(f"{name} is empty, so it has no perplexity")
    if unknown and not scorer.has_unknown_word:
        total = total._replace(log10=total.log10 - total.unknown_log10, words=total.words - unknown)
        report.warning(f"the model has no <unk>, so the perplexity leaves out the {unknown:,} unknown words")
    perplexity = float(total.perplexities)
    if as_json:
        printer.json(perplexity=perplexity, words=words, unknown=unknown)
    else:
        printer.lines([f"Perplexity: {perplexity:.4f}", f"Words: {words}", f"Unknown: {unknown}"])
