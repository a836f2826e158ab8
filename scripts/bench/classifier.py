"""The classifier beside scikit-learn and fastText's Python module, as whole processes back to back.

    python -m scripts.bench.classifier baselines TRAIN TEST [-peers PYTHON] [-kinds words|bigrams|nbsvm...]
    python -m scripts.bench.classifier train TRAIN TEST [-flags JSON] [-peers PYTHON...] [-quantize]
    python -m scripts.bench.classifier predict MODEL TEXT [-peers PYTHON...]

A peer is an interpreter that has the module `sklearn` or `fasttext`, by default this one. `-flags` are keywords of
`train_supervised`.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from scripts.bench.measure import W2V, median, print_header, print_row, run
from w2v.fasttext import load_model
from w2v.models.classifier.calibration import calibration_error

THREADS = 2
BASELINES = {"words": "TF-IDF and LinearSVC", "bigrams": "The same with bigrams", "nbsvm": "NBSVM with bigrams"}
TRAIN = "fasttext.train_supervised(a[1], thread={threads}, verbose=0, **json.loads(a[3])).save_model(a[2] + '.bin')"
QUANTIZE = "m = fasttext.load_model(a[1] + '.bin'); m.quantize(thread={threads}); m.save_model(a[1] + '.ftz')"
PREDICT = (
    "lines = open(a[2], encoding='utf-8', newline='\\n').read().split('\\n')[:-1]; "
    "print('\\n'.join(' '.join(each) for each in fasttext.load_model(a[1]).predict(lines)[0]))"
)


def peer(python: str, code: str, *arguments: object) -> list[object]:
    return [python, "-c", f"import fasttext, json, sys; a = sys.argv; {code.format(threads=THREADS)}", *arguments]


def error_of_best_label(model: Path, text: Path) -> float:
    """Return the calibration error of a model's first predictions."""
    lines = text.read_bytes().decode().split("\n")[:-1]
    labels, probabilities = load_model(model).predict(lines)
    is_right = np.array([label in line.split() for (label,), line in zip(labels, lines, strict=True)])
    return calibration_error(np.ravel(probabilities), is_right)


def baselines(options: argparse.Namespace, folder: Path) -> None:
    print_header("Program", "Seconds", "Peak MB", "File MB", "P@1", "Calibration error")

    def measure(name: str, command: list[object], model: Path, repeats: int) -> list[str]:
        cost = median([run(command) for _ in range(repeats)])
        return [name, f"{cost.seconds:.2f}", f"{cost.megabytes:,.0f}", f"{model.stat().st_size / 1e6:,.0f}"]

    model, ours = folder / "model.bin", [*W2V, "supervised", "-input", options.first, "-output", folder / "model"]
    costs = measure("w2v", [*ours, "-thread", THREADS], model, options.repeats)
    print_row(
        *costs, f"{load_model(model).test(options.second)[1]:.3f}", f"{error_of_best_label(model, options.second):.3f}"
    )
    script = [options.peers[0], Path(__file__).with_name("linear_baselines.py")]
    for kind in options.kinds:
        costs = measure(BASELINES[kind], [*script, "train", kind, options.first, model], model, 1)
        run([*script, "test", model, options.second], stdout=folder / "score")
        print_row(*costs, f"{float((folder / 'score').read_text()):.3f}", "")


def train(options: argparse.Namespace, folder: Path) -> None:
    flags = [word for name, value in json.loads(options.flags).items() for word in (f"-{name}", value)]
    prefix, common = folder / "model", ["-output", folder / "model", "-thread", THREADS]
    jobs = {"w2v": ([*W2V, "supervised", "-input", options.first, *common, *flags], [*W2V, "quantize", *common])}
    for python in options.peers:
        jobs[python] = peer(python, TRAIN, options.first, prefix, options.flags), peer(python, QUANTIZE, prefix)
    print_header("Trainer", "Result", "Seconds", "Peak MB", "File MB", "P@1")
    for name, commands in jobs.items():
        for command, result in zip(commands[: 1 + options.quantize], (".bin", ".ftz"), strict=False):
            cost = median([run(command) for _ in range(options.repeats if name == "w2v" else 1)])
            path = prefix.with_suffix(result)
            size, precision = path.stat().st_size / 1e6, load_model(path).test(options.second)[1]
            print_row(name, result, f"{cost.seconds:.2f}", f"{cost.megabytes:,.0f}", f"{size:,.2f}", f"{precision:.3f}")


def predict(options: argparse.Namespace, folder: Path) -> None:
    jobs = {"w2v": [*W2V, "predict", options.first, options.second, "-threads", THREADS]}
    jobs |= {python: peer(python, PREDICT, options.first, options.second) for python in options.peers}
    print_header("Program", "Seconds", "Peak MB", "Lines with other labels than w2v's")
    ours: list[str] = []
    for name, command in jobs.items():
        cost = median([run(command, stdout=folder / "labels") for _ in range(options.repeats if name == "w2v" else 1)])
        labels = (folder / "labels").read_text("utf-8").split("\n")
        ours = ours or labels
        print_row(name, f"{cost.seconds:.2f}", f"{cost.megabytes:,.0f}", sum(map(str.__ne__, ours, labels)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["baselines", "train", "predict"])
    parser.add_argument("first", type=Path)
    parser.add_argument("second", type=Path)
    parser.add_argument("-flags", default="{}")
    parser.add_argument("-peers", nargs="*", default=[sys.executable])
    parser.add_argument("-kinds", nargs="*", choices=BASELINES, default=list(BASELINES))
    parser.add_argument("-quantize", action="store_true")
    parser.add_argument("-repeats", type=int, default=3, help="of w2v; a peer runs once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"baselines": baselines, "train": train, "predict": predict}[options.job](options, Path(folder))


if __name__ == "__main__":
    main()
