"""Make docs/api.md from the docstrings: `python -m scripts.api_reference > docs/api.md`."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import recscope
from dashboard.charts.standalone import Chart
from metrics.kinds import KINDS, SYSTEM_KINDS
from metrics.study.settings import SETTINGS
from recscope.checking import Check
from recscope.paper import PaperTable
from recscope.plots import Plots
from recscope.segments import Segments
from recscope.showing import Dashboard
from recscope.summary import Verdict

RETURNED = (Plots, Chart, Verdict, Check, Segments, PaperTable, Dashboard)  # users get these, and never make them
INTERNAL = ("worded", "under")  # methods of Finding that only Recscope calls
INTRODUCTION = """# API reference

`python -m scripts.api_reference > docs/api.md` makes this page from the docstrings.
[Python](python.md) is the guide. Bad input raises `InputError`, which names the place, the cause and the cure."""
TABLES = {"Args": "Argument", "Attributes": "Attribute"}
# The keywords of `evaluate` that the manual describes elsewhere.
ELSEWHERE: dict[str, str] = dict.fromkeys(
    set(KINDS) - set(SYSTEM_KINDS), "[the tables](inputs.md#tables-and-their-columns)"
)
ELSEWHERE |= dict.fromkeys(SETTINGS, "[the settings](conventions.md#settings)")


def _signature(function: Any) -> str:
    signature = inspect.signature(function)
    parameters = [one.replace(annotation=one.empty) for one in signature.parameters.values() if one.name != "self"]
    return str(inspect.Signature(parameters))


def _prose(owner: str, value: Any, seen: dict[str, str]) -> Iterator[str]:
    """The blocks of a Google-style docstring, in Markdown. `seen` has the first owner of each row of a table."""
    for block in (inspect.getdoc(value) or "").split("\n\n"):
        title, _, body = block.partition(":\n")
        if title in TABLES:
            rows = (" ".join(row.split()).split(": ", 1) for row in re.split(r"\n(?=\S)", textwrap.dedent(body)))
            cells, alike = [], dict[str, list[str]]()
            for name, text in rows:
                row = f"| `{name}` | {text.replace('|', '&#124;')} |"
                first = (owner == "recscope.evaluate" and ELSEWHERE.get(name)) or f"`{seen.setdefault(row, owner)}`"
                if first == f"`{owner}`":
                    cells.append(row)
                else:
                    alike.setdefault(first, []).append(f"`{name}`")
            cells += [f"| {', '.join(names)} | As in {first}. |" for first, names in alike.items()]
            yield "\n".join([f"| {TABLES[title]} | Meaning |", "|---|---|", *cells])
        elif title == "Example":
            yield f"```text\n{textwrap.dedent(body)}\n```"
        elif title != "Raises":
            yield f"**Returns:** {' '.join(body.split())}" if title == "Returns" else block


def _members(owner: type) -> dict[str, Any]:
    """The public methods and properties that Recscope defines."""
    ours = [one for one in reversed(owner.__mro__) if one.__module__.startswith(("recscope", "metrics", "dashboard"))]
    found = {name: member for one in ours for name, member in vars(one).items() if not name.startswith("_")}
    return {name: member for name, member in found.items() if hasattr(member, "__get__") and name not in INTERNAL}


def _entry(name: str, value: Any, seen: dict[str, str], level: str = "##") -> Iterator[str]:
    yield f"{level} `{name}`"
    if inspect.isfunction(value):
        call = textwrap.fill(name.rpartition(".")[2] + _signature(value), 110, subsequent_indent="    ")
        yield f"```text\n{call}\n```"
    yield from _prose(name, value, seen)
    if value is Plots:  # many short methods
        calls = {key: re.sub(r"(, )?[*][*]options", "", _signature(method)) for key, method in _members(value).items()}
        rows = [f"| `{key}{call}` | {' '.join(getattr(value, key).__doc__.split())} |" for key, call in calls.items()]
        yield "\n".join(["| Method | Shows |", "|---|---|", *rows])
    elif inspect.isclass(value):
        for key, member in _members(value).items():
            yield from _entry(f"{value.__name__}.{key}", member, seen, "###")


def reference_page() -> str:
    def public(module: Any) -> dict[str, Any]:
        names = sorted(module.__all__, key=lambda name: (name != "evaluate", name[0].isupper(), name != "Result"))
        return {f"{module.__name__}.{name}": getattr(module, name) for name in names}

    entries = public(recscope) | {one.__name__: one for one in RETURNED}
    entries |= public(recscope.baselines) | public(recscope.interleaving)
    seen: dict[str, str] = {}
    blocks = [block for name, value in entries.items() for block in _entry(name, value, seen)]
    return "\n\n".join([INTRODUCTION, *filter(None, blocks)]) + "\n"


if __name__ == "__main__":
    print(reference_page(), end="")
