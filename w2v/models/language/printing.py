"""Printing the perplexity of a text or of each of its lines, as text or as JSON."""

import numpy as np

from w2v import report
from w2v.cli.answering import Printer, input_batches
from w2v.corpus.blocks import line_blocks
from w2v.errors import Error
from w2v.formats.model_file import write_model
from w2v.formats.output import Outputs
from w2v.models.language.flags import PerplexitySettings
from w2v.models.language.scoring import LanguageModel, LineScores, read_language_model
from w2v.parallel import ordered_map
from w2v.streams import display_name, list_files


def print_perplexity(settings: PerplexitySettings, path: str, file: str) -> None:
    """Score `file` by the model at `path`."""
    inputs, log10, words, unknown = [path, file, settings.mix or path], 0.0, 0, 0
    list_files(inputs)  # A missing file is refused before a large model is read.
    with Outputs(inputs) as outputs, outputs.add(settings.output).open() as stream:
        saved, printer = outputs.add(settings.save_model) if settings.save_model else None, Printer(stream)
        model = read_language_model(path, settings.workers)
        other = read_language_model(settings.mix, settings.workers) if settings.mix else None
        scorer = LanguageModel(model, other, settings.weight)
        with report.meter("Scoring") as meter:
            for pieces in input_batches(file, settings, printer):
                for scores in ordered_map(scorer.score, line_blocks(pieces, scorer.block_bytes), settings.workers):
                    if settings.lines:
                        _print_lines(printer, scores, settings.json)
                    log10, words, unknown = (
                        log10 + scores.log10.sum(),
                        words + int(scores.words.sum()),
                        unknown + int(scores.unknown.sum()),
                    )
                    meter.update(words)
        scorer.warn_of_unknown_words(unknown)
        if not settings.lines:
            if not words:
                raise Error(f"{display_name(file)} is empty, so it has no perplexity")
            value = float(10 ** min(-log10 / words, 300))
            if settings.json:
                printer.json(perplexity=value, words=words, unknown=unknown)
            else:
                printer.lines([f"Perplexity: {value:.4f}", f"Words: {words}", f"Unknown: {unknown}"])
        if saved:
            with saved.open() as model_stream:
                write_model(model_stream, model)


def _print_lines(printer: Printer, scores: LineScores, as_json: bool) -> None:
    perplexities = 10 ** np.minimum(-scores.log10 / scores.words, 300)
    if not as_json:
        printer.text(
            "%.6f\t%.8g\n" * len(perplexities) % tuple(np.column_stack([scores.log10, perplexities]).ravel().tolist())
        )
        return
    for value, log10, words, unknown in zip(*(each.tolist() for each in (perplexities, *scores)), strict=True):
        printer.json(log10=log10, perplexity=value, words=words, unknown=unknown)
