"""Classify text."""

from w2v.cli.command import command, required
from w2v.errors import UsageError
from w2v.models.classifier.flags import Predicting, Quantize, Supervised, Testing
from w2v.settings.fasttext import require_output
from w2v.settings.general import refuse_shared_stdin

_ARGUMENTS = "MODEL FILE [K] [THRESHOLD]"


@command(Supervised, "", "w2v supervised -input train.txt -output model")
def supervised(settings: Supervised, arguments: list[str]) -> None:
    """Train a text classifier, with fastText's flags and files.

    Each line holds a text and its labels, as in `__label__spam cheap pills`. By default it is a linear SVM on words
    and bigrams, with calibrated probabilities. -lr trains as fastText does.
    """
    require_output(settings.output)

    from w2v.cli.answering import printing
    from w2v.formats.fasttext.file import arguments_of
    from w2v.formats.fasttext.model import labels_of
    from w2v.models.classifier.run import run_supervised

    model = run_supervised(settings, arguments)
    if settings.json:
        with printing("-", []) as printer:
            printer.json(words=len(model.words), labels=len(labels_of(model)), **arguments_of(model))


@command(
    Testing,
    _ARGUMENTS,
    "w2v test model.bin test.txt 5\n"
    "w2v test model.bin test.csv -column text -label-column topic -confusion mistakes.png",
)
def test(settings: Testing, arguments: list[str]) -> None:
    """Print a classifier's precision and recall on labelled lines.

    It predicts the K best labels (1, or all for -1) whose probability is at least THRESHOLD (0).
    """
    from w2v.models.classifier.printing import print_scores

    print_scores(settings, *_arguments(arguments), by_label=False)


@command(Testing, _ARGUMENTS, "w2v test-label model.bin test.txt")
def test_label(settings: Testing, arguments: list[str]) -> None:
    """Do as test does, and for each label too."""
    from w2v.models.classifier.printing import print_scores

    print_scores(settings, *_arguments(arguments), by_label=True)


@command(Predicting, _ARGUMENTS, "w2v predict model.bin texts.txt\nw2v predict lid.176.ftz - < texts.txt")
def predict(settings: Predicting, arguments: list[str]) -> None:
    """Print the likeliest labels of each line.

    Every line gets one line: its K best labels (1, or all for -1) whose probability is at least THRESHOLD (0). A line
    on stdin is answered as it arrives.
    """
    from w2v.models.classifier.printing import print_predictions

    print_predictions(settings, *_arguments(arguments), with_probabilities=False)


@command(Predicting, _ARGUMENTS, "w2v predict-prob model.bin texts.txt -1 0.5")
def predict_prob(settings: Predicting, arguments: list[str]) -> None:
    """Do as predict does, with each label's probability."""
    from w2v.models.classifier.printing import print_predictions

    print_predictions(settings, *_arguments(arguments), with_probabilities=True)


@command(
    Quantize,
    "",
    "w2v quantize -output model\nw2v quantize -output model -input train.txt -cutoff 100000 -retrain -qnorm",
)
def quantize(settings: Quantize, arguments: list[str]) -> None:
    """Make a model many times smaller, as PREFIX.ftz."""
    required(arguments)
    if not settings.output:
        raise UsageError("-output is missing; -output model reads model.bin and writes model.ftz")

    from w2v.models.classifier.run import run_quantize

    run_quantize(settings)


def _arguments(arguments: list[str]) -> tuple[str, str, int, float]:
    model, file, k, threshold = [*required(arguments, "MODEL", "FILE", optional=2), *["1", "0"][len(arguments) - 2 :]]
    refuse_shared_stdin(model=model, text=file)
    try:
        if (int(k) > 0 or int(k) == -1) and 0 <= float(threshold) <= 1:
            return model, file, int(k), float(threshold)
    except ValueError:
        pass
    raise UsageError(f"K is a number from 1 up or -1, and THRESHOLD one from 0 to 1, not {k} and {threshold}")
