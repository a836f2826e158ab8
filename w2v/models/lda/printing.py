"""Printing a model's topics, or the mix of topics in each line of a file, as text or as JSON."""

from w2v import report
from w2v.cli.answering import Printer, input_batches, printing
from w2v.corpus.blocks import line_blocks
from w2v.errors import Error
from w2v.formats.loading import read_model
from w2v.models.lda.flags import TopicListing
from w2v.models.lda.topics import TopicModel
from w2v.parallel import ordered_map
from w2v.settings.general import Resources
from w2v.streams import display_name

_BLOCK_BYTES = 1 << 16


def print_topics(settings: TopicListing, path: str, file: str | None) -> None:
    """Print the topics of the model at `path`, or else the mixes of `file`."""
    with printing(settings.output, [path, file or path]) as printer:
        model = TopicModel(read_model(path, settings))
        if file:
            _print_mixes(settings, model, file, printer)
            return
        for topic in model.topics(settings.top):
            if settings.json:
                printer.json(**topic)
            else:
                printer.fields([(str(topic["topic"]), f"{topic['share']:.6f}", " ".join(topic["words"]))])


def _print_mixes(settings: TopicListing, model: TopicModel, file: str, printer: Printer) -> None:
    lines, unknown_lines, workers = 0, 0, Resources(threads=settings.threads).workers
    for pieces in input_batches(file, settings, printer):
        batches = (block.decode().split("\n")[:-1] for block in line_blocks(pieces, _BLOCK_BYTES))
        for mixes, known_words in ordered_map(model.mix_texts, batches, workers):
            lines, unknown_lines = lines + len(mixes), unknown_lines + known_words.tolist().count(0)
            if settings.json:
                for mix in mixes.tolist():
                    printer.json(mix=mix)
            else:
                line = " ".join(["%.7g"] * mixes.shape[1]) + "\n"
                printer.text(line * len(mixes) % tuple(mixes.ravel().tolist()))
    if unknown_lines == lines > 0:
        raise Error(f"the topics have no word of {display_name(file)}; give text like their corpus")
    if unknown_lines:
        report.warning(f"{unknown_lines:,} of the lines have no known word, and got the mix of the prior")
