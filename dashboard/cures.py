"""The dashboard's words for arguments and lacks: its own controls, and the files to add on the Data page."""

from __future__ import annotations

from metrics.analysis.view_state import STATISTICS
from metrics.errors import InputError
from metrics.kinds import KINDS, file_to_add
from metrics.lacks import NEEDS, Lack
from metrics.messages import Argument, worded
from metrics.study.settings import SETTINGS

ELSEWHERE = {
    "display_name": "“Display names” in the sidebar",
    "allow": "the button beside it in the dashboard",
    "expected_split": "“Expected split” on the Online tests page",
    "derive": "Recscope",
    "confirm_on": "“Confirm on”, which lists your other studies",
    "column": "the column picker",
    "next_item": "“Next item” on the Data page",
    "split": "“Hold out”",
    "encoding": "the file's encoding picker",
}
# The sidebar's label for each setting.
LABELS = {"system": "Systems", "systems": "Systems", "metrics": "Judge by", "baseline": "Baseline", "segment": "Users"}
LABELS |= {name: setting.label for name, setting in (SETTINGS | STATISTICS).items() if name not in ELSEWHERE}


def as_control(argument: Argument) -> str:
    if argument.name in LABELS:
        return f"“{LABELS[argument.name]}{': ' * bool(argument.value)}{argument.value}”"
    return ELSEWHERE.get(argument.name, "an upload on the Data page")


def error_text(error: InputError) -> str:
    return worded(error.message, as_control)


def lack_text(lack: Lack) -> str:
    """Why there is nothing to show, and the file to add or the control to change."""
    needs = [NEEDS[need] for need in lack.needs]
    names = [*(need.argument for need in needs if not need.add and not need.reload), lack.setting]
    usual = [file_to_add(kind) for name in names for kind in KINDS if kind == name]
    files = dict.fromkeys([*(need.add for need in needs if need.add), *usual])
    columns = [need.reload for need in needs if need.reload]
    controls = [as_control(Argument(name)) for name in names if name in LABELS]
    cause = f"This {lack}" if lack.needs and not lack.why else f"Nothing to show: {lack}"
    add = f" On the Data page, add {'; and '.join(files)}." if files else ""
    add += f" On the Data page, load {'; and '.join(columns)}." if columns else ""
    change = f" In the sidebar, change {' or '.join(controls)}." if controls else ""
    return f"{cause.rstrip('.')}.{add}{change}"
