"""Drawing the topics of a model, for `w2v plot`."""

from typing import Any

from matplotlib.figure import Figure

from w2v.model import Model
from w2v.models.lda.topics import TopicModel
from w2v.vectors.fonts import drawable, fonts_for
from w2v.vectors.plotting import COLOURS

_MAX_PANELS, _MAX_LETTERS = 30, 24


def topic_chart(model: Model, top: int, font: str | None = None) -> Figure:
    """Return a panel for each of the largest topics, titled with its share, with a bar for each word's probability."""
    topics = TopicModel(model).topics(max(top, 1))
    shown = topics[:_MAX_PANELS]
    columns, top = min(len(shown), 4 if len(shown) <= 16 else 5), max(len(topic["words"]) for topic in shown)
    rows = -(-len(shown) // columns)
    figure = Figure(figsize=(2.5 * columns, (0.55 + 0.2 * top) * rows), layout="constrained")
    fonts = fonts_for("".join(drawable(word) for topic in shown for word in topic["words"]), font)
    for number, topic in enumerate(shown):
        axes, colour = figure.add_subplot(rows, columns, number + 1), COLOURS[0]
        axes.barh(range(len(topic["words"])), topic["weights"], 0.8, color=colour, alpha=0.22)
        for place, (word, weight) in enumerate(zip(topic["words"], topic["weights"], strict=True)):
            style: dict[str, Any] = {"va": "center", "transform": axes.get_yaxis_transform(), "in_layout": False}
            axes.text(0.02, place, drawable(word)[:_MAX_LETTERS], size=9.5, family=fonts, parse_math=False, **style)
            axes.text(0.98, place, f"{weight:.1%}", size=8, color="#666666", ha="right", **style)
        axes.set_title(
            f"Topic {topic['topic']}: {topic['share']:.1%}", loc="left", size=11, weight="bold", color=colour
        )
        axes.set(xlim=(0, max(topic["weights"], default=1)), ylim=(top - 0.4, -0.6))
        axes.set_axis_off()
    if len(topics) > len(shown):
        share = sum(topic["share"] for topic in shown)
        figure.suptitle(f"The {len(shown)} largest of {len(topics):,} topics, with {share:.0%} of the words", size=12)
    return figure
