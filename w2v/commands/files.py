"""Inspect, convert and plot."""

import os
from typing import TYPE_CHECKING

from w2v.cli.command import command, require_matplotlib, required
from w2v.errors import UsageError
from w2v.models import KINDS
from w2v.settings.files import Conversion, Plotting
from w2v.settings.flags import spelling
from w2v.settings.queries import Answering

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_LABELS = 1000


@command(Answering, "VECTORS", "w2v info corpus.vec")
def info(settings: Answering, arguments: list[str]) -> None:
    """Check a vector file, and print its format, words and size.

    The training settings follow, where the format stores them.
    """
    from w2v.cli.answering import printing
    from w2v.formats.loading import read_model

    (path,) = required(arguments, "VECTORS")
    with printing(settings.output, [path]) as printer:
        model = read_model(path, settings)
        facts = model.describe()
        if "rare_counts" in model.arrays:
            facts["rare_words"] = model.unread("rare_counts").shape[0]
        if settings.json:
            printer.json(**facts, settings=dict(model.settings))
        else:
            tokenizing = {"tokenize": 1, **model.tokenizer.rules.described()} if model.tokenizer else {}
            flags = {
                name if name == "model" else spelling(name): int(value) if isinstance(value, bool) else value
                for name, value in {**model.settings, **tokenizing}.items()
                if value is not None
            }
            printer.lines(f"{name}\t{value}" for name, value in (facts | flags).items())


@command(
    Conversion,
    "VECTORS OUTPUT",
    "w2v convert corpus.vec corpus.bin\nw2v convert new.vec aligned.npy -align old.vec -max-vocab 50000\n"
    "w2v convert corpus.vec classes.txt -classes 500\nw2v convert corpus.w2v static/ -format model2vec -pooling sif",
)
def convert(settings: Conversion, arguments: list[str]) -> None:
    """Write vectors in another format, cut, aligned or clustered.

    The suffix of OUTPUT decides the format. native and fasttext keep the whole model, with its n-grams.
    npy and projector leave out </s>, and put the words in NAME.words.txt or NAME.metadata.tsv.
    """
    from w2v.formats.converting import convert_file

    path, output_path = required(arguments, "VECTORS", "OUTPUT")
    convert_file(path, output_path, settings)


@command(
    Plotting,
    "VECTORS [WORD...]",
    "w2v plot corpus.vec king paris guitar -output map.png\nw2v plot -log train.jsonl -output loss.svg",
    takes_words=True,
)
def plot(settings: Plotting, arguments: list[str]) -> int:
    """Draw a map of words and their neighbours, a loss curve, or a model.

    Without words, a model that has a chart of its own gets that. Needs the plot extra.
    """
    required(arguments, *(() if settings.log else ("VECTORS",)), optional=0 if settings.log else None)
    format = os.path.splitext(settings.output or "")[1][1:].lower()
    if not settings.output or format not in ("png", "svg"):
        raise UsageError("-output must name the picture, ending in .png or .svg")
    if (len(arguments) - 1) * (settings.top + 1) > _MAX_LABELS:
        raise UsageError(f"a map holds at most {_MAX_LABELS:,} labels; give fewer words, or lower -top")
    require_matplotlib("plot")

    from w2v.formats.loss_curves import read_loss_curves
    from w2v.formats.output import Outputs
    from w2v.vectors.plotting import loss_curve, write_picture

    with Outputs([*(settings.log or arguments[:1]), *([settings.font] if settings.font else [])]) as outputs:
        output = outputs.add(settings.output, format)
        runs = {path: read_loss_curves(path) for path in settings.log}
        figure, status = (loss_curve(runs, settings.font), 0) if runs else _map(settings, arguments)
        with output.open() as stream:
            write_picture(stream, figure, format)
    return status


def _map(settings: Plotting, arguments: list[str]) -> tuple["Figure", int]:
    """Return the map of the words in the arguments or else the model's own chart, and the exit status."""
    from w2v.cli.answering import SOME_UNKNOWN, argument_words
    from w2v.formats.loading import read_model
    from w2v.vectors.plotting import word_map, words_to_draw

    model = read_model(arguments[0], settings)
    if (kind := KINDS.get(model.kind)) and kind.chart and not arguments[1:]:
        return kind.load(kind.chart)(model, settings.top, settings.font), 0
    required(arguments, "VECTORS", "WORD", optional=None)
    vectors = model.word_vectors()
    words = argument_words(arguments[1:], vectors)
    known = words_to_draw(vectors, words)
    return word_map(vectors, known, settings.top, settings.font), 0 if set(known) == set(words) else SOME_UNKNOWN
