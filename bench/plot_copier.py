#!/usr/bin/env python3
"""Draws rate against size for the copier, the driver and pinned memory.

    build/cushim bench copier --json | bench/plot_copier.py [CAPTION] > docs/copier.svg
"""

import json
import math
import re
import sys
from html import escape
from typing import Any

UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
STYLES = {
    "pinned memory": 'stroke="#666" stroke-dasharray="5 4"',
    "the copier": 'stroke="#0072b2"',
    "the driver": 'stroke="#d55e00" stroke-dasharray="2 3"',
}
PANEL_WIDTH, PANEL_HEIGHT, LEFT, TOP, GAP = 340, 240, 56, 44, 50

Curves = dict[str, dict[int, float]]


def read_curves(rows: list[dict[str, Any]], direction: str) -> Curves:
    curves: Curves = {name: {} for name in STYLES}
    for row in rows:
        match = re.fullmatch(direction + r" (\d+) (.iB)", row["name"])
        if match and row["group"] == "copier" and row.get("unit") == "GB/s":
            size = int(match[1]) * UNITS[match[2]]
            curves["the copier"][size] = row["value"]
            curves[row["baseline"]][size] = row["baseline_value"]
    if any(len(curve) < 2 for curve in curves.values()):
        raise ValueError(f"it has no {direction} rates; was there a GPU?")
    return curves


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(points: list[tuple[float, float]], style: str) -> str:
    return f'<polyline fill="none" {style} points="' + " ".join(f"{x:.1f},{y:.1f}" for x, y in points) + '"/>'


def panel(left: int, title: str, curves: Curves, ceiling: int) -> list[str]:
    low, high = (round(math.log2(end(curves["the copier"]))) for end in (min, max))

    def x_of(size: int) -> float:
        return left + PANEL_WIDTH * (math.log2(size) - low) / (high - low)

    def y_of(rate: float) -> float:
        return TOP + PANEL_HEIGHT * (1 - rate / ceiling)

    parts = [text(left + PANEL_WIDTH / 2, TOP - 16, f"{title}, GB/s")]
    for rate in range(0, ceiling + 1, ceiling // 6):
        parts.append(line([(left, y_of(rate)), (left + PANEL_WIDTH, y_of(rate))], 'stroke="#ddd"'))
        parts.append(text(left - 8, y_of(rate) + 4, str(rate), "end"))
    for power in range(low, high + 1, 4):
        unit = max((name for name in UNITS if UNITS[name] <= 1 << power), key=UNITS.__getitem__)
        parts.append(text(x_of(1 << power), TOP + PANEL_HEIGHT + 18, f"{(1 << power) // UNITS[unit]} {unit}"))
    for name, curve in curves.items():
        points = [(x_of(size), y_of(rate)) for size, rate in sorted(curve.items())]
        parts.append(line(points, f'stroke-width="2" {STYLES[name]}'))
    return parts


def main() -> None:
    try:
        rows = json.load(sys.stdin)["results"]
        panels = {direction: read_curves(rows, direction) for direction in ("upload", "download")}
    except (ValueError, KeyError, TypeError) as problem:
        sys.exit(f"plot_copier: cannot use this as the output of `cushim bench copier --json`: {problem}")
    fastest = max(rate for curves in panels.values() for curve in curves.values() for rate in curve.values())
    width, height = 2 * (LEFT + PANEL_WIDTH) + GAP - 20, TOP + PANEL_HEIGHT + 66
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" '
        'font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(width - 20, height - 16, " ".join(sys.argv[1:]), "end"),
    ]
    for index, (direction, curves) in enumerate(panels.items()):
        parts += panel(LEFT + index * (PANEL_WIDTH + GAP), direction, curves, 30 * math.ceil(fastest / 30))
    for index, (name, style) in enumerate(STYLES.items()):
        x = LEFT + 140 * index
        parts.append(line([(x, height - 20), (x + 28, height - 20)], f'stroke-width="2" {style}'))
        parts.append(text(x + 34, height - 16, name, "start"))
    print(*parts, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
