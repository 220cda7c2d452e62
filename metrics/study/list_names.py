"""What the files name their lists by, which decides whether a study scores users or requests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.inputs.arrays import contiguous
from metrics.inputs.columns.headers import divides, normalized
from metrics.inputs.columns.roles import find_header, how_to_name
from metrics.inputs.formats.named import MIND, MIND_RANKS
from metrics.inputs.refusals import listing, quote
from metrics.inputs.table import Table
from metrics.kernels.tokens import token_of
from metrics.messages import argument
from metrics.study.request_truth import RequestTruth
from metrics.study.runs import RunSummary
from metrics.study.table_rows import TableRows, restored
from metrics.study.vocabulary import distinct_records, union


class SeveralSteps(InputError):
    """The refusal of runs that look like next-item predictions, in a study that does not say that they are."""


@dataclass(frozen=True, eq=False)
class Naming:
    """How one run's names for its lists become the study's.

    Attributes:
        roles: The columns that name a request in this study.
        owners: The truth's users and requests, if the run gives only the request.
        first_step: The run's lowest step.
        ranks: Whether it gives a rank for each of the truth's candidates, as MIND's predictions do.
    """

    roles: tuple[str, ...]
    owners: pa.StructArray | None = None
    first_step: int = 1
    ranks: bool = False

    def requests(self, lists: pa.Array) -> pa.StructArray:
        """Name each list by `roles`, or by its user alone if it serves all of that user's requests."""
        given = _fields(lists)
        if self.owners is not None:
            given |= {"request": given["user"], "user": _owners_of(given["user"], self.owners)}
        if "step" in given and "step" in self.roles:
            given["step"] = pc.add(given["step"].cast(pa.int64()), 1 - self.first_step)
        names = self.roles if given.keys() >= set(self.roles) else ("user",)
        return pa.StructArray.from_arrays([given[role] for role in names], names)


def _fields(lists: pa.Array) -> dict[str, pa.Array]:
    return (
        dict(zip(lists.type.names, lists.flatten(), strict=True)) if pa.types.is_struct(lists.type) else {"user": lists}
    )


def name_lists(
    runs: Sequence[RunSummary], truths: Mapping[str | None, TableRows], next_item: bool
) -> tuple[list[RunSummary], dict[RunSummary, Naming], dict[str | None, RequestTruth]]:
    """Decide whether the study has requests, and refuse the runs whose lists it could not tell apart.

    Returns:
        The runs, with `lists` in the study's names; each one's naming; and each fold's truth by request. In a study
        with one list for each user, the runs are as they were and the mappings are empty.
    """
    truth = next(iter(truths.values()), None)
    asked = bool(truths) and all("request" in one.columns for one in truths.values())
    alone = {run for run in runs if asked and truth and _gives_only_requests(run, truth)}
    if next_item:
        _refuse_without_steps(runs, truth)
        roles: tuple[str, ...] = ("user", *["request"] * asked, "step")
    elif any("request" in run.roles or run in alone for run in runs) if asked else not truth and _any_several(runs):
        roles = ("user", "request")
    else:
        roles = ("user",)
    for run in runs:
        _refuse_merged_lists(run, truth, roles, run in alone)
    if len(roles) == 1:
        return list(runs), {}, {}
    by_request = {fold: RequestTruth.of(one, roles) for fold, one in truths.items()}
    owners = _owners(by_request, next(iter(alone))) if alone else None
    namings = {}
    for run in runs:
        ranks = truth is not None and _ranks_candidates(run, truth)
        naming = Naming(roles, owners if run in alone else None, _first_step(run) if next_item else 1, ranks)
        lists = naming.requests(run.lists)
        items = union([one.ids["item"].distinct for one in truths.values()]) if ranks else run.items
        users = pc.unique(lists.field("user")) if run in alone else run.users
        namings[replace(run, lists=lists, users=users, items=items)] = naming
    return list(namings), namings, by_request


def with_users_of_runs(table: Table, runs: Sequence[RunSummary]) -> Table:
    """Give a truth that has only requests the users whom the runs name for them. Other tables stay as they are."""
    own = normalized(table.columns.get("user", ""))
    naming = [run.lists for run in runs if "request" in run.roles and normalized(run.columns["request"]) == own]
    if table.kind != "truth" or "request" in table.columns or not naming:
        return table
    owners = union([distinct_records(lists, ["user", "request"]) for lists in naming])
    if len(pc.unique(owners.field("request"))) < len(owners):
        raise InputError(
            f"{table.label}: names its rows by {quote(table.columns['user'])} alone, but in the runs several users "
            "have the same id there. Add the user column to the truth."
        )
    data, columns = restored(table).data, {**table.columns, "user": "user", "request": table.columns["user"]}
    users = _owners_of(contiguous(data["user"]), owners).dictionary_encode()
    data = data.append_column("request", data["user"]).set_column(0, "user", users)
    joined = replace(restored(table), data=data, columns=columns)
    joined.identify(token_of((table.token, owners)))
    return joined


def _owners_of(requests: pa.Array, owners: pa.StructArray) -> pa.Array:
    """The user of each request. One that `owners` lacks stands for a user of its own."""
    at = pc.index_in(requests := requests.cast(pa.string()), owners.field("request").cast(pa.string()))
    return pc.coalesce(owners.field("user").take(at).cast(pa.string()), requests)


def _ranks_candidates(run: RunSummary, truth: TableRows) -> bool:
    return run.layout.startswith(MIND_RANKS) and truth.layout.startswith(MIND)


def _gives_only_requests(run: RunSummary, truth: TableRows) -> bool:
    """Whether the column that stands for a run's user holds the ids that the truth has beside its users."""
    own = run.columns["user"]
    named = divides(own) == "occasion" and normalized(own) != normalized(truth.columns["user"])
    return _ranks_candidates(run, truth) or (named and "request" not in run.roles)


def _owners(truths: Mapping[str | None, RequestTruth], run: RunSummary) -> pa.StructArray:
    """The truth's distinct users and requests, for a run that gives only the request."""
    pairs = union([distinct_records(one.lists.distinct, ["user", "request"]) for one in truths.values()])
    if len(pc.unique(pairs.field("request"))) < len(pairs):
        raise InputError(
            f"{run.label}: names its lists by {quote(run.columns['user'])} alone, but in the truth several users have "
            "the same id there. Add the user column to the run."
        )
    return pairs


def _has_several(run: RunSummary, role: str, within: Sequence[str]) -> bool:
    """Whether the role tells apart lists that the roles `within` and the snapshot do not."""
    if role not in run.roles or run.continued:
        return False
    others = [other for other in (*within, "snapshot") if other in run.roles]
    return len(distinct_records(run.lists, [*others, role])) > len(distinct_records(run.lists, others))


def _any_several(runs: Sequence[RunSummary]) -> bool:
    return any(_has_several(run, "request", ["user"]) for run in runs)


def _refuse_merged_lists(run: RunSummary, truth: TableRows | None, roles: Sequence[str], alone: bool) -> None:
    """Refuse a run that has several lists for one row of the study, or that names them by other roles."""

    def several(role: str) -> str:
        values = pc.unique(run.lists.field(role))[:5].cast(pa.string()).to_pylist()
        return (
            f"{run.label}: holds several {'lists' if run.kind == 'run' else 'predictions'} for a user, told apart "
            f"by the column {quote(run.columns[role])} ({listing(values[:4])}{', ...' * (len(values) > 4)})"
        )

    if "step" not in roles and _has_several(run, "step", ["user", "request"]):
        header = run.columns["step"]
        cure = "If each predicts the next event of the truth's log, use " + argument("next_item") + ". "
        if truth and header in truth.headers:
            cure += "If the truth's own column names the list that each row is for, use "
            cure += how_to_name("request", header) + ". "
        cure += "If each value is a checkpoint, use " + how_to_name("system", header)
        raise SeveralSteps(
            several("step") + ". " + cure + "; if it is a time, " + how_to_name("snapshot", header) + "."
        )
    if "request" not in roles and _has_several(run, "request", ["user"]):
        header, problem = run.columns["request"], several("request") + ", and the truth has no requests. "
        if run.kind != "run":
            raise InputError(
                problem + "Add them to it, or leave the column out with " + how_to_name("request", "") + "."
            )
        problem += "Give the truth that column too. If it is a log of events and each list predicts the next one, use "
        cure = argument("next_item") + " with " + how_to_name("step", header)
        raise InputError(
            problem + cure + "; if the column gives each list's time, " + how_to_name("snapshot", header) + "."
        )
    if truth and "request" in roles and "request" in run.roles:
        ours, theirs = run.columns["request"], truth.columns["request"]
        for table, other, header in (("truth", truth.headers, ours), (run.kind, run.headers, theirs)):
            if normalized(ours) != normalized(theirs) and (shared := find_header(header, other)):
                raise InputError(
                    f"{run.label}: its requests are in {quote(ours)}, and the truth's in {quote(theirs)}. Name the "
                    "column that both have, with " + how_to_name(f"{table}.request", shared) + "."
                )
    if truth and len(roles) > 2 and "step" in run.roles and "request" not in run.roles and not alone:
        raise InputError(
            f"{run.label}: has steps, but not the column {quote(truth.columns['request'])} that divides the truth into "
            "sequences. Add it, or make one sequence of each user's events with "
            + how_to_name("truth.request", "")
            + "."
        )
    if "step" in roles and "step" not in run.roles and ("request" in run.roles or alone):
        raise InputError(f"{run.label}: has no step column. Add it, or name it with " + how_to_name("step") + ".")
    if run.layout == f"{MIND_RANKS} of uneven length, lists" and not (truth and _ranks_candidates(run, truth)):
        raise InputError(
            f"{run.label}: its lists could be items or, as in MIND's files, a rank for each candidate. If they are "
            "items, add the header 'user items'. If they are ranks, give MIND's behaviors.tsv as the truth."
        )


def _refuse_without_steps(runs: Sequence[RunSummary], truth: TableRows | None) -> None:
    if truth is None:
        raise InputError(argument("next_item") + " needs the log of events. Give it with " + argument("truth") + ".")
    if not any("step" in run.roles for run in runs):
        cure = "Add a step column, or name it with " + how_to_name("step") + ". One list for each user needs no "
        raise InputError(
            argument("next_item") + " needs runs that say after which event each list was made, and none does. "
            + cure + argument("next_item") + "."
        )  # fmt: skip


def _first_step(run: RunSummary) -> int:
    if "step" not in run.roles:
        return 1
    try:
        return int(np.min(run.lists.field("step").cast(pa.int64()).to_numpy()))
    except pa.ArrowInvalid:
        raise InputError(
            f"{run.label}: the steps in {quote(run.columns['step'])} are not all whole numbers. Count each sequence's "
            "lists as 1, 2, 3, or name another column with " + how_to_name("step") + "."
        ) from None
