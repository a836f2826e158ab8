"""Choosing fonts that have the letters of a picture's labels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from w2v import report
from w2v.errors import Error, reason

_FONT = "DejaVu Sans"


def drawable(word: str) -> str:
    """Spell out the characters that no picture can show, or that XML cannot hold."""
    return report.printable(word).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def fonts_for(text: str, path: str | None = None) -> list[str]:
    """Return the names of fonts that together have the letters of `text`, as far as any are installed.

    The font at `path` comes first, and otherwise Matplotlib's own.
    """
    fonts, missing = [], set(map(ord, text))
    if path:
        try:
            font_manager.fontManager.addfont(path)
            chosen = font_manager.get_font(path)
        except (OSError, RuntimeError, ValueError) as error:
            raise Error(f"cannot use {path} as a font: {reason(error)}; give a .ttf, .otf or .ttc file") from None
        fonts.append(chosen.family_name)
        missing -= chosen.get_charmap().keys()
    for font in _installed_fonts():
        with suppress(OSError, RuntimeError):  # Some, such as colour emoji, cannot be opened.
            covered = missing.intersection(font_manager.get_font(font.fname).get_charmap())
            if covered and not font.name.startswith("Last Resort"):  # That one has a box for every letter.
                fonts.append(font.name)
                missing -= covered
        if not missing:
            break
    return fonts or [_FONT]


def refuse_missing_letters(figure: Figure) -> None:
    """Refuse a figure in which the fonts of a label lack one of its letters, which would be drawn as a box."""
    for label in figure.findobj(Text):
        missing, style = set(label.get_text()), label.get_fontproperties().copy()
        for family in label.get_fontfamily():
            style.set_family(family)
            font = font_manager.get_font(font_manager.findfont(style))
            missing = {letter for letter in missing if not font.get_char_index(ord(letter))}
        if missing:
            raise Error(
                f"no installed font has the letters of '{label.get_text()}'; "
                "install one, name its file with -font, or write an SVG"
            )


def _installed_fonts() -> Iterator[font_manager.FontEntry]:
    """Yield the fonts that Matplotlib has listed, and then those installed since, as it never renews its list."""
    manager = font_manager.fontManager
    listed = list(manager.ttflist)
    yield from _plainest_first(listed)
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in listed}):
        with suppress(OSError, RuntimeError, ValueError):  # The file is no font that Matplotlib can use.
            manager.addfont(path)
    yield from _plainest_first(manager.ttflist[len(listed) :])


def _plainest_first(fonts: Sequence[font_manager.FontEntry]) -> list[font_manager.FontEntry]:
    """Return the upright fonts of regular or medium weight. Some fonts for Chinese come only in medium."""
    plain = [font for font in fonts if font.weight in (400, 500) and font.style == "normal"]
    return sorted(plain, key=lambda font: (font.name != _FONT, font.weight, font.name, font.fname))
