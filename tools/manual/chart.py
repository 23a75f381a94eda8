"""Draws docs/performance.svg from the first table of docs/performance.md: python3 -m tools.manual.chart

The table has columns that name a workload, then `unit`, then `Weft`, then one for each other MPI. An empty first cell
repeats the one above. A later column whose cells are not plain numbers, such as a ratio, is left out.
"""

import math
import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/performance.md"
CHART = PAGE.with_suffix(".svg")
WIDTH, LABELS, TOP, ROW = 760, 300, 52, 20
BARS = WIDTH - LABELS - 20


@dataclass
class Bar:
    label: str
    lead: float  # how many times as fast as the best of the others


def read_bars(page: str) -> list[Bar]:
    table = re.search(r"^\|.*\| unit \| Weft \|.*\n(?:\|.*\n)+", page, re.MULTILINE)
    if table is None:
        raise ValueError("the page has no table with the columns `unit` and `Weft`")
    heading, _, *rows = ([cell.strip(" *`") for cell in line.split("|")[1:-1]] for line in table[0].splitlines())
    unit = heading.index("unit")
    bars, workload = [], ""
    for row in rows:
        workload = row[0] or workload
        ours = float(row[unit + 1].replace(",", ""))
        others = [float(cell.replace(",", "")) for cell in row[unit + 2 :] if re.fullmatch(r"[\d,.]+", cell)]
        is_rate = row[unit].endswith(("/s", "a second"))
        label = ", ".join(filter(None, [workload, *row[1:unit]]))
        bars.append(Bar(label, ours / max(others) if is_rate else min(others) / ours))
    return bars


def draw(bars: list[Bar]) -> str:
    """On a scale of doublings, with each bar from the line of equal speed, so a loss shows as plainly as a gain."""
    powers = [math.log2(bar.lead) for bar in bars]
    least, most = math.floor(min(*powers, 0)), math.ceil(max(*powers, 1) + 0.5)
    bottom = TOP + ROW * len(bars)

    def across(power: float) -> float:
        return round(LABELS + BARS * (power - least) / (most - least), 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 12}" font-family="sans-serif" '
        'font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="10" y="20" font-weight="bold">Weft\'s speed, as a multiple of the best other MPI\'s</text>',
    ]
    for tick in range(least, most + 1):
        colour = "#222" if tick == 0 else "#ddd"
        parts.append(f'<path d="M{across(tick)} {TOP - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{across(tick)}" y="{TOP - 10}" text-anchor="middle">{2.0**tick:g}</text>')
    for row, (bar, power) in enumerate(zip(bars, powers, strict=True)):
        left, right = sorted((across(0), across(power)))
        top, colour = TOP + ROW * row, "#2a6fb0" if power >= 0 else "#c8552b"
        parts.append(f'<text x="{LABELS - 8}" y="{top + 13}" text-anchor="end">{escape(bar.label)}</text>')
        parts.append(f'<rect x="{left}" y="{top + 2}" width="{right - left:.1f}" height="14" fill="{colour}"/>')
        parts.append(f'<text x="{right + 4:.1f}" y="{top + 13}">{bar.lead:.{0 if bar.lead >= 10 else 2}f}</text>')
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(draw(read_bars(PAGE.read_text())))
