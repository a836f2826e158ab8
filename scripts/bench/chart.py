"""Draw the training table of docs/performance.md: `python -m scripts.bench.chart`."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[2] / "docs"
TITLES = {
    "cbow-neg": "CBOW, negative sampling",
    "skipgram-neg": "Skip-gram, negative sampling",
    "cbow-hs": "CBOW, hierarchical softmax",
    "skipgram-hs": "Skip-gram, hierarchical softmax",
}
COLOURS = {"w2v": "#1f6fb2", "gensim": "#a9a9a9"}


def measurements() -> dict[tuple[str, str], list[str]]:
    """The cells after each (mode, trainer) of the table that `scripts.bench.training` prints."""
    rows = (re.split(r" *\| *", line)[1:-1] for line in (DOCS / "performance.md").read_text("utf-8").splitlines())
    return {(row[0], row[1]): row[2:] for row in rows if len(row) >= 7}


def main() -> None:
    table, figure = measurements(), Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.subplots()
    for offset, (trainer, colour) in zip((-0.2, 0.2), COLOURS.items(), strict=True):
        cells = [table[mode, trainer] for mode in TITLES]
        seconds = [float(row[0].split()[0]) for row in cells]
        bars = axes.barh([place + offset for place in range(len(TITLES))], seconds, 0.38, color=colour, label=trainer)
        labels = [f"{time:.0f} s, analogy {row[3]}" for time, row in zip(seconds, cells, strict=True)]
        axes.bar_label(bars, labels, padding=4, fontsize=9)
    axes.set_yticks(range(len(TITLES)), TITLES.values())
    axes.set_xlabel("Seconds for the whole process, 17M words, 2 threads")
    axes.margins(x=0.35)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False)
    figure.savefig(DOCS / "images" / "speed.png", dpi=110)


if __name__ == "__main__":
    main()
