"""HTML for tables and text blocks, the same on the pages and in the report. The templates escape all text."""

from __future__ import annotations

import functools
import math
import re
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from dashboard import escape
from dashboard.resources import STATIC


def _shade(value: float) -> str:
    """Translucent, so that the theme's own text colour stays readable on it."""
    if math.isnan(value):
        return ""
    return f"background:rgba({'47,126,216' if value > 0 else '230,130,0'},{0.62 * min(abs(value), 1):.2f})"


def _undirected(value: Any) -> Any:
    """Text without the codes that turn the writing's direction, with which a name could reverse our own sentence."""
    return re.sub("[\u202a-\u202e\u2066-\u2069]", "", value) if type(value) is str else value


def _breakable(name: str) -> Markup:
    """A name that wraps between its parts rather than inside one."""
    return Markup("<wbr>").join(re.split(r"(?<=[_…/,])", _undirected(name)))


def _set_off(text: str) -> Markup:
    """Escaped text in which the names that `wording.named` marked stand out."""
    parts = map(_undirected, re.split("\u2068([^\u2068\u2069]*)\u2069", str(text)))
    return Markup().join(Markup("<bdi>{}</bdi>").format(part) if at % 2 else part for at, part in enumerate(parts))


@functools.cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(STATIC),
        autoescape=True,
        finalize=_undirected,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "shade": _shade,
        "floats": lambda values: np.asarray(values, float),
        "line": escape.line,
        "names": _set_off,
        "breakable": _breakable,
    }
    return environment


def part(macro: str, *arguments: Any, **keywords: Any) -> str:
    """One macro of `parts.html`."""
    return str(getattr(templates().get_template("parts.html").module, macro)(*arguments, **keywords))


@functools.cache
def styles(*names: str) -> str:
    return "\n".join((STATIC / f"{name}.css").read_text(encoding="utf-8") for name in names)
