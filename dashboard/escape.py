"""Users' text stays text. Every id, title, system or file name passes through one of these on its way out."""

from __future__ import annotations

import html
import re
import unicodedata
from functools import cache

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Signs that pylatexenc leaves alone or spells otherwise than a table needs.
_LATEX = {
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # After a line break, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "▲": r"$^{\uparrow}$",
    "▼": r"$^{\downarrow}$",
}
# pylatexenc's commands for these need no package. Those for the second set need the T1 font encoding.
_PLAIN_LATEX = re.compile("[ -ňŊ-žΑ-ΡΣ-ω–—‘’“”†‡•…‰′″€™←→↔−√∞≈≠≤≥]")
_T1_LATEX = "«»ÐÞðþĄąĐđĘęĮįŊŋŲų‚„‹›"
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


def image_url(url: str | None) -> str | None:
    """The URL if a page may show it: an https address, or a picture that is held in the URL itself."""
    return url if url and url.lower().startswith(("https://", "data:image/")) else None


def latex(text: object) -> str:
    """For a LaTeX document that loads no package for fonts or symbols."""
    signs = unicodedata.normalize("NFC", line(text))
    return re.sub("-(?=-)", "-{}", "".join(map(_latex_sign, signs)))


@cache
def _latex_sign(sign: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    if sign in _LATEX:
        return _LATEX[sign]
    if sign in _T1_LATEX:
        return rf"{{\fontencoding{{T1}}\selectfont{unicode_to_latex(sign)}}}"
    if _PLAIN_LATEX.match(sign) and (command := unicode_to_latex(sign, unknown_char_warning=False)).isascii():
        return str(command)
    # XeLaTeX and LuaLaTeX print the sign itself. pdfLaTeX would stop at it, and so prints its code point.
    return rf"{{\ifdefined\Umathcode {sign}\else[U+{ord(sign):04X}]\fi}}"


def spreadsheet(text: object) -> str:
    """For CSV: an apostrophe keeps a spreadsheet from running the cell."""
    return f"'{text}" if re.search(FORMULA, str(text), re.DOTALL) else str(text)
