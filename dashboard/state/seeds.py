"""Grouping files as the seeds of one system."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from dashboard.state.edits import with_rename
from dashboard.state.files import File
from dashboard.state.workspace import Workspace
from metrics.errors import InputError
from metrics.inputs.sources.storage import natural
from metrics.run_key import seed_in_name


def _sole_system(file: File) -> str | None:
    """The system of a file that holds one system and no seed."""
    return file.system if all(place.seed is None for place in file.places) else None


def ungrouped(workspace: Workspace) -> list[str]:
    """The systems that could become seeds."""
    fixed = {system for file in workspace.usable if not _sole_system(file) for system in file.contents.systems}
    return sorted({system for file in workspace.usable for system in file.contents.systems} - fixed, key=natural)


def seeds_of(systems: Collection[str]) -> Mapping[str, str]:
    """A seed for each system: that in its name if each has its own, and else its place from 0."""
    named = {system: found[1] for system in systems if (found := seed_in_name(system))}
    return named if len(set(named.values())) == len(systems) else {name: str(at) for at, name in enumerate(systems)}


def offered_groups(workspace: Workspace) -> dict[str, list[str]]:
    """By the name that they would get, the systems whose names differ only in a seed."""
    groups: dict[str, list[str]] = {}
    for system in ungrouped(workspace):
        if found := seed_in_name(system):
            groups.setdefault(found[0], []).append(system)
    seeded = {place.system for file in workspace.usable for place in file.places if place.seed}
    return {name: systems for name, systems in groups.items() if len(systems) > 1 or name in seeded}


def grouped(workspace: Workspace, systems: Collection[str], name: str) -> Workspace:
    """The study with these systems as seeds of the system `name`, which may have seeds already."""
    if not (name := name.strip()):
        raise InputError("The group has no name. Type the name of the system that these are seeds of.")
    if gone := [system for system in systems if system not in ungrouped(workspace)]:
        raise InputError(f"Nothing was grouped: '{gone[0]}' has been changed in another tab. Choose the systems again.")
    seeds, result = seeds_of(systems), workspace
    for file in workspace.usable:
        if (system := _sole_system(file)) and system in seeds:
            result = result.with_file(file.token, system=name, seed=seeds[system])
    if name in workspace.recipes or result.problems.keys() - workspace.problems.keys():
        raise InputError(
            f"Nothing was grouped: there is a system '{name}' already, with no seed or with one of these. "
            "Choose another name, or set each file's seed by hand."
        )
    for system in (system for system in systems if system != name):
        result = with_rename(result, system, name)
    return result
