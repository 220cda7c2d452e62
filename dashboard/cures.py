"""The dashboard's words for arguments and lacks: its own controls, and the files to add on the Data page."""

from __future__ import annotations

from metrics.errors import InputError
from metrics.lacks import NEEDS, Lack
from metrics.messages import Argument, worded

# The sidebar's label for each setting.
LABELS = {
    "system": "Systems",
    "metrics": "Judge by",
    "baseline": "Baseline",
    "k": "k",
    "threshold": "Relevant from",
    "segment": "Users",
    "preset": "Preset",
    "order": "Order lists by",
    "ties": "Equal scores",
    "missing": "Users with no list",
    "no_relevant": "Users with nothing relevant",
    "audience": "Audience",
    "primitive": "Primitive system",
    "tiers": "Tiers",
    "gain_map": "Gain map",
    "seed": "Seed",
    "item_to_item": "Item to item",
    "test": "Test",
    "correction": "Correction",
    "alpha": "Alpha",
}
ELSEWHERE = {
    "expected_split": "“Expected split” on the Online tests page",
    "derive": "Recscope",
    "confirm_on": "“Confirm on”, which lists your other studies",
    "column": "the column picker",
    "split": "“Hold out”",
    "encoding": "the file's encoding picker",
}
# The file that supplies a need, or else the argument that the need names.
FILES = {
    "run": "a run for each system: user, item, and a score or rank",
    "two runs": "another run, or the popularity and random baselines",
    "two systems": "another run, or the popularity and random baselines",
    "snapshots": "a run with a snapshot column, which gives the time of each list",
    "truth": "truth.csv: user, item, rating, time",
    "history": "history.csv: user, item",
    "predictions": "predictions/NAME.csv: user, item, prediction",
    "items": "items.csv: item, title, categories and any attributes",
    "blocked": "a blocked column in items.csv, or blocked.csv with the items' ids",
    "events": "events.csv: user, item, time, event, system",
    "logged": "logged.csv: user, item, position, reward, propensity",
    "users": "users.csv: user and any attributes",
    "interleaving log": "interleaving.csv: user, impression, item, team, clicked",
}
# The needs that a loaded file can fail, so that adding the same file would be no cure.
COLUMNS = {
    "scores": "the run again with a score column",
    "history dates": "the history again with dates in a time column",
    "truth times": "the truth again with a time column",
    "dated snapshots": "the run again with dates in its snapshot column",
    "one clock": "the run again with snapshots of the same kind as the truth's times",
    "purchase values": "the events again with a value for each purchase",
    "event positions": "the events again with a position column, which gives each impression's place in its list",
}


def as_control(argument: Argument) -> str:
    if argument.name in LABELS:
        return f"“{LABELS[argument.name]}{': ' * bool(argument.value)}{argument.value}”"
    return ELSEWHERE.get(argument.name, "an upload on the Data page")


def error_text(error: InputError) -> str:
    return worded(error.message, as_control)


def lack_text(lack: Lack) -> str:
    """Why there is nothing to show, and the file to add or the control to change."""
    names = [need if need in FILES | COLUMNS else NEEDS[need].argument for need in lack.needs] + [lack.setting]
    files = dict.fromkeys(FILES[name] for name in names if name in FILES)
    columns = [COLUMNS[name] for name in names if name in COLUMNS]
    controls = [as_control(Argument(name)) for name in names if name in LABELS]
    cause = f"This {lack}" if lack.needs and not lack.why else f"Nothing to show: {lack}"
    add = f" On the Data page, add {'; and '.join(files)}." if files else ""
    add += f" On the Data page, load {'; and '.join(columns)}." if columns else ""
    change = f" In the sidebar, change {' or '.join(controls)}." if controls else ""
    return f"{cause.rstrip('.')}.{add}{change}"
