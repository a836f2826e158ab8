import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from matplotlib import font_manager

import w2v
from w2v.vectors.plotting import loss_curve, project, word_map, write_picture


def svg(figure):
    stream = io.BytesIO()
    write_picture(stream, figure, "svg")
    return stream.getvalue()


@pytest.mark.parametrize("spread", [0, 0.3])
def test_labels_never_overlap_even_on_one_spot(spread):
    matrix = 1 + spread * np.random.default_rng(1).normal(size=(30, 6))
    figure = word_map(w2v.Embeddings([f"a_long_word_{row}" for row in range(30)], matrix), ["a_long_word_0"], 29)
    boxes = [label.get_window_extent() for label in figure.axes[0].texts]
    assert len(boxes) == 30
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_words_stay_text_in_an_svg_that_is_the_same_every_time():
    words = ["$x$", "<b>", r"$\nope{$", "007", "a&b", "中文", "a\x01"]
    vectors = w2v.Embeddings(words, np.random.default_rng(1).normal(size=(7, 3)))
    first, second = (svg(word_map(vectors, words[:2], 6)) for _ in range(2))
    assert {each.text for each in ElementTree.fromstring(first).iterfind(".//{*}text")} == {*words[:-1], r"a\x01"}
    assert first == second


def test_near_words_are_drawn_near():
    a, b, c = project(np.array([[1, 0, 0], [5, 0.5, 0], [0, 0, 1]], np.float32))
    assert 5 * np.linalg.norm(a - b) < np.linalg.norm(a - c)


def test_a_single_word_is_drawn_in_the_middle():
    assert project(np.ones((1, 1), np.float32)).tolist() == [[0.5, 0.5]]


def test_each_loss_gets_a_curve():
    axes = loss_curve({"run": {"loss": {1: 3, 2: 2}, "valid_loss": {1: 4}}}).axes[0]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["training", "validation"]
    assert [line.get_xydata().tolist() for line in axes.lines] == [[[1, 3], [2, 2]], [[1, 4]]]


def test_a_font_installed_after_matplotlib_made_its_list_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    monkeypatch.setattr(font_manager, "X11FontDirectories", [str(tmp_path)])
    (tmp_path / "broken.ttf").write_text("no font")
    rare = "\U0010fffd"
    vectors = w2v.Embeddings([rare], np.ones((1, 2)))
    with pytest.raises(w2v.Error, match="no installed font"):
        write_picture(io.BytesIO(), word_map(vectors, [rare], 0), "png")
    assert rare.encode() in svg(word_map(vectors, [rare], 0))

    font = TTFont(font_manager.findfont("DejaVu Sans"))
    for table in font["cmap"].tables:
        if table.format == 12:
            table.cmap[ord(rare)] = "A"
    for name in font["name"].names:
        name.string = name.toUnicode().replace("DejaVu", "Fresh")
    font.save(tmp_path / "fresh.ttf")
    figure = word_map(vectors, [rare], 0)
    assert figure.axes[0].texts[0].get_family() == ["Fresh Sans"]
    write_picture(io.BytesIO(), figure, "png")
