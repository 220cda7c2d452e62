"""Describes what programs can depend on: names, arguments, flags, JSON keys and routes."""

import dataclasses
import importlib
import inspect
import json

import typer

import recscope
from dashboard.charts.standalone import Chart
from dashboard.resources import DEMO, PACKAGE
from recscope.plots import Plots
from recscope.showing import Dashboard
from recscope.summary import Verdict

PACKAGES, PARTS = ("metrics", "recscope"), ("", ".baselines", ".interleaving")
PAIR = ["--system", "factors", "--system", "popularity"]
JSON_COMMANDS = {
    "evaluate": ["evaluate", DEMO, "-m", "ndcg", "-k", "50"],
    "compare": ["compare", DEMO, "-m", "ndcg"],
    "select": ["select", DEMO / "_sweep/test"],
    "explain": ["explain", DEMO / "_sweep/test", "--system", "popularity"],
    "judge": ["interleave", "judge", DEMO / "interleaving.parquet"],
    "plan": ["interleave", "plan", DEMO, *PAIR],
    "metrics": ["metrics"],
}


def arguments(function):
    """Those that can be given by position come with it."""
    for at, one in enumerate(inspect.signature(function).parameters.values()):
        place = f" at {at}" if one.kind is one.POSITIONAL_OR_KEYWORD else ""
        yield one.name + place + ("" if one.default is one.empty else f" = {one.default!r}")


def python_names(module):
    for name in module.__all__:
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.isfunction(value):
            value = recscope.evaluate if path == "metrics.evaluate" else value  # it passes its keywords on
            yield path, list(arguments(value))
            continue
        yield from members(value, path)


def members(owner, path):
    ours = [one for one in owner.__mro__[::-1] if one.__module__.startswith(("recscope", "metrics", "dashboard"))]
    found = {key: member for one in ours for key, member in vars(one).items() if not key.startswith("_")}
    fields = [field.name for field in dataclasses.fields(owner)] if dataclasses.is_dataclass(owner) else []
    yield path, sorted({*found, *fields})
    yield from ((f"{path}.{key}", list(arguments(one))) for key, one in found.items() if inspect.isfunction(one))


def flags(command, path="recscope"):
    yield path, sorted(option for parameter in command.params for option in parameter.opts if option.startswith("-"))
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{path} {name}")


def keys(value, path=""):
    """The path of every key. An entry of a list goes by its name, if it has one."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}/{key}"
            yield from keys(inner, f"{path}/{key}") if path.count("/") < 1 or key in ("options", "ndcg") else ()
    elif isinstance(value, list):
        for entry in value:
            yield from keys(entry, path)


def describe(app, run):
    """`run` takes the command's arguments, and returns what it prints."""
    modules = map(importlib.import_module, [package + part for package in PACKAGES for part in PARTS])
    surface = dict(pair for module in modules for pair in python_names(module))
    for returned in (Plots, Chart, Verdict, Dashboard):
        surface |= dict(members(returned, f"recscope {returned.__name__}"))
    surface |= dict(flags(typer.main.get_command(app)))
    printed = {name: json.loads(run(*map(str, words), "--format", "json")) for name, words in JSON_COMMANDS.items()}
    surface |= {f"JSON of {name}": sorted(set(keys(value))) for name, value in printed.items()}
    surface["metrics"] = [
        " ".join([name, option]).strip()
        for metric in printed["metrics"]["metrics"]
        for name in (metric["name"], *metric["aliases"])
        for option in ("", *metric["options"])
    ]
    return surface | {"routes": sorted(path.stem for path in (PACKAGE / "views").glob("[a-z]*.py"))}
