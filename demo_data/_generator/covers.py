"""Synthetic film covers: a few shapes in the colours of the film's main genre, as SVG in a data URL."""

from __future__ import annotations

import colorsys
from urllib.parse import quote

import numpy as np


def _colour(hue: float, lightness: float, saturation: float) -> str:
    return "#" + "".join(f"{round(15 * part):x}" for part in colorsys.hls_to_rgb(hue % 1, lightness, saturation))


def cover(hue: float, rng: np.random.Generator) -> str:
    """A sky, a sun and two ranges of hills. `hue` is from 0 to 1."""
    hue += rng.normal(0, 0.02)
    sky, sun = _colour(hue, rng.uniform(0.5, 0.8), 0.55), _colour(hue + rng.choice([0.12, 0.5]), 0.8, 0.9)
    shapes = [
        f"<path d='M0 0H30V40H0' fill='{sky}'/>",
        f"<circle cx='{rng.integers(6, 25)}' cy='{rng.integers(8, 20)}' r='{rng.integers(3, 10)}' fill='{sun}'/>",
    ]
    for top, lightness in ((17, 0.38), (26, 0.2)):
        ridge = "".join(f"L{x} {rng.integers(top, top + 10)}" for x in range(0, 31, rng.choice([6, 10, 15])))
        shapes.append(f"<path d='M0 40{ridge}V40' fill='{_colour(hue, lightness, 0.45)}'/>")
    picture = f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 30 40'>{''.join(shapes)}</svg>"
    return "data:image/svg+xml," + quote(picture, safe=" '=/:<>")
