"""Users' text stays text. Every id, title, system or file name passes through one of these on its way out."""

from __future__ import annotations

import html
import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    # After a line break, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
    "–": "--",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "▲": r"$^{\uparrow}$",
    "▼": r"$^{\downarrow}$",
}
# A cell that a spreadsheet would run. A plain negative number is none.
FORMULA = r"^\s*[=@]|^[\t\r]|^\s*\+|^\s*-($|.*[^0-9.])"


def line(text: object) -> str:
    """For a terminal: one line, with no control codes."""
    return _CONTROL.sub(" ", str(text))


def markdown(text: object) -> str:
    """For a Markdown file."""
    return re.sub(r"([\\`*\[\]<>|~&$#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9]))", r"\\\1", line(text))


def streamlit(text: object) -> str:
    """For Streamlit's labels and messages, which also make links, icons and colours of plain text."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", line(text))
    # Bare addresses and :shortcodes: are found after escapes are undone; a word joiner keeps them apart.
    return re.sub(r"(\\:|(?<=www)\\\.|\\@(?=[\w-]+\\\.)|\\-(?=\\[->]))(?=\S)", "\u2060\\1\u2060", escaped)


def chart(text: object, width: int | None = None) -> str:
    """For Plotly, which reads some HTML, `%{…}` templates and `$…$` formulas. Long text loses its middle."""
    plain = line(text)
    if width and len(plain) > width:
        plain = f"{plain[: (width - 1) // 2]}…{plain[-(width // 2) :]}"
    return html.escape(plain, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def latex(text: object) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in line(text))


def spreadsheet(text: object) -> str:
    """For CSV: an apostrophe keeps a spreadsheet from running the cell."""
    return f"'{text}" if re.search(FORMULA, str(text), re.DOTALL) else str(text)
