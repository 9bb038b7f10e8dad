"""Draws Tandem's figures against Colyseus's as an SVG, in mid tones that read on light and dark pages alike."""

from typing import NamedTuple

from tables import show

WIDTH, LEFT, PANEL, BAR, TOP, ROW = 940, 72, 470, 232, 76, 60
TEXT, TANDEM, COLYSEUS = "#737d87", "#2b7de9", "#9aa3ad"


class Pair(NamedTuple):
    tandem: float
    colyseus: float


class Panel(NamedTuple):
    title: str
    unit: str
    pairs: dict[str, Pair]


def text(x: float, y: float, words: str, colour: str = TEXT, weight: int = 400, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y}" fill="{colour}" font-weight="{weight}" text-anchor="{anchor}">{words}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="18" rx="2" fill="{colour}"/>'


def bars(x: float, y: float, pair: Pair, unit: str) -> list[str]:
    ours, theirs = (BAR * value / max(pair) for value in pair)
    share = f"{float(f'{100 * pair.tandem / pair.colyseus:.2g}'):g}%"
    return [
        bar(x, y, ours, TANDEM),
        text(x + ours + 8, y + 14, f"{show(pair.tandem)} {unit} ({share})", TANDEM, 600),
        bar(x, y + 22, theirs, COLYSEUS),
        text(x + theirs + 8, y + 36, f"{show(pair.colyseus)} {unit}"),
    ]


def draw(panels: list[Panel]) -> str:
    """Two panels side by side. Each pair of bars has its own linear scale, from zero."""
    height = TOP + ROW * max(len(panel.pairs) for panel in panels)
    shapes = [
        bar(LEFT, 8, 18, TANDEM),
        text(LEFT + 26, 22, "Tandem", TANDEM, 600),
        bar(LEFT + 110, 8, 18, COLYSEUS),
        text(LEFT + 136, 22, "Colyseus"),
        text(LEFT + PANEL, 22, "Shorter is better. Each pair has its own scale."),
    ]
    for column, panel in enumerate(panels):
        x = LEFT + PANEL * column
        shapes.append(text(x, TOP - 16, panel.title, weight=600))
        for row, (name, pair) in enumerate(panel.pairs.items()):
            shapes.append(text(x - 10, TOP + ROW * row + 25, name, weight=600, anchor="end"))
            shapes += bars(x, TOP + ROW * row, pair, panel.unit)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"',
        '     role="img" font-family="system-ui, sans-serif" font-size="14">',
        "<title>Bytes and server time of Tandem and Colyseus</title>",
        *shapes,
        "</svg>\n",
    ])
