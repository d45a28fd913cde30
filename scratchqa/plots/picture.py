"""What all pictures share: their colours, and labels that stay plain, legible text."""

import io
import unicodedata
import warnings
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.text import Text

from scratchqa.backend import Array
from scratchqa.plots.descriptions import described
from scratchqa.utils.errors import warn

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, GREY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#999999"
SIGNED, UNSIGNED = "RdBu_r", "Blues"
CELL = 0.22  # inches for one word along an axis, however many there are
NARROW = 5.2  # inches: the widest picture whose usual labels are legible when it fits a phone
NO_FONT = "No installed font has some of these characters. For Chinese, install Noto Sans CJK."

Canvas = Figure | SubFigure
_FONT = "DejaVu Sans"  # it comes with matplotlib


class Picture(Figure):
    """A figure that needs no pyplot, and so no window and no global state.

    The sizes are in inches. The summary opens its alt text, and says what the lines, heat maps and
    bars cannot say for themselves.
    """

    def __init__(self, width: float, height: float, summary: str = "") -> None:
        super().__init__(figsize=(width, height), dpi=100, layout="constrained")
        self.summary = summary

    def finished(self) -> "Picture":
        """Find fonts for every label, and keep a $ from starting a formula."""
        texts = self.findobj(Text)
        families, lacking = _fonts_for({c for text in texts for c in text.get_text() if c > " "})
        for text in texts:
            text.set(parse_math=False, fontfamily=families)
        if lacking:
            self.supxlabel(NO_FONT, fontsize=8)
            warn(NO_FONT)
        return self

    def draw(self, renderer: Any) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # `finished` has said it once
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        """With alt text, and the smallest font in pixels, which limits how far it may shrink."""
        self.savefig(png := io.BytesIO(), format="png", dpi="figure")
        labels = [text for text in self.findobj(Text) if text.get_visible() and text.get_text()]
        points = min((float(text.get_fontsize()) for text in labels), default=10)
        alt = described(self, self.summary)
        return png.getvalue(), {"alt": alt, "smallest_font": round(points * self.dpi / 72, 1)}


def brief(text: str, most: int = 16) -> str:
    """A label on one line, no wider than so many Latin letters."""
    text = "".join(c if c.isprintable() else " " for c in text[: most + 1])
    widths = [1 + (unicodedata.east_asian_width(c) == "W") for c in text]
    if sum(widths) <= most:
        return text
    return "".join(c for n, c in enumerate(text, start=1) if sum(widths[:n]) < most) + "…"


def heat_map(
    axes: Axes, matrix: Array, rows: Sequence[str], columns: Sequence[str], **style: Any
) -> Any:
    """A matrix with words along its sides."""
    image = axes.imshow(matrix, aspect="auto", interpolation="nearest", **style)
    axes.set_yticks(range(len(rows)), list(map(brief, rows)), fontsize=9)
    axes.set_xticks(range(len(columns)), list(map(brief, columns)), fontsize=9, rotation=90)
    axes.tick_params(length=0)
    return image


def plain(axes: Axes, **labels: str) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(**labels)


def line_styles() -> Any:
    """Lines differ in their dashes too, for print in grey."""
    dashes = ["-", "--", "-.", ":", (0, (5, 1))]
    return cycle(
        {"color": c, "linestyle": d} for c, d in zip((BLUE, ORANGE, GREEN, PINK, GREY), dashes)
    )


def _fonts_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """Families that between them have these characters, and any characters that none has."""
    families, lacking = [_FONT], characters - _glyphs(font_manager.findfont(_FONT))
    for path in sorted(font_manager.findSystemFonts(), key=_oddness) if lacking else ():
        if found := lacking & _glyphs(path):
            font_manager.fontManager.addfont(path)  # it may be newer than matplotlib's list
            families.append(font_manager.get_font(path).family_name)
            if not (lacking := lacking - found):
                break
    return families, lacking


def _oddness(path: str) -> tuple[bool, bool, str]:
    return "Sans" not in path, "Regular" not in path, path


@cache
def _glyphs(path: str) -> set[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # such as a font of coloured bitmaps
        return set()
    stand_in = "lastresort" in font.family_name.lower().replace(" ", "")  # a box for everything
    return set(map(chr, font.get_charmap())) if font.scalable and not stand_in else set()
