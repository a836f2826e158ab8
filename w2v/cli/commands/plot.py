import importlib.util
import os
from typing import TYPE_CHECKING

from w2v.cli.arguments import required
from w2v.cli.command import command
from w2v.errors import Error, UsageError
from w2v.settings.queries import Plotting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LABELS = 1000


@command(
    Plotting,
    "VECTORS WORD...",
    "w2v plot corpus.vec king paris guitar -output map.png\nw2v plot -log train.jsonl -output loss.svg",
)
def plot(settings: Plotting, arguments: list[str]) -> int:
    """Draw a map of words and their neighbours, or a loss curve.

    Needs the plot extra.
    """
    required(arguments, *(() if settings.log else ("VECTORS", "WORD")), optional=0 if settings.log else None)
    format = os.path.splitext(settings.output or "")[1][1:].lower()
    if not settings.output or format not in ("png", "svg"):
        raise UsageError("-output must name the picture, ending in .png or .svg")
    if (len(arguments) - 1) * (settings.top + 1) > _MOST_LABELS:
        raise UsageError(f"a map holds at most {_MOST_LABELS:,} labels; give fewer words, or lower -top")
    if not importlib.util.find_spec("matplotlib"):
        raise Error('plot needs Matplotlib, the plot extra; in a clone of w2v, run: pip install ".[plot]"')

    from w2v.formats.loss_curves import read_loss_curves
    from w2v.formats.output import Outputs
    from w2v.vectors.plotting import loss_curve, write_picture

    with Outputs([settings.log or arguments[0]]) as outputs:
        output = outputs.add(settings.output)
        figure, status = (loss_curve(read_loss_curves(settings.log)), 0) if settings.log else _map(settings, arguments)
        with output.open() as stream:
            write_picture(stream, figure, format)
    return status


def _map(settings: Plotting, arguments: list[str]) -> tuple["Figure", int]:
    from w2v.cli.answering import SOME_UNKNOWN, argument_words, unknown_words
    from w2v.formats.loading import read_vector_file
    from w2v.vectors.plotting import word_map

    embeddings = read_vector_file(arguments[0], settings).embeddings
    words = argument_words(arguments[1:], embeddings)
    unknown = unknown_words(embeddings, words)
    known = [word for word in dict.fromkeys(words) if word not in unknown]
    if not known:
        raise Error("none of the words has a vector, so there is nothing to draw")
    return word_map(embeddings, known, settings.top), SOME_UNKNOWN if unknown else 0
