"""Faults in the systems' lists and predictions. Their counts add up across partitions of the users."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from metrics.errors import InputError
from metrics.findings import LEVELS, Finding, Level, largest_findings, merge_findings
from metrics.kernels.arrays import Array
from metrics.messages import Message, argument
from metrics.run_key import RunKey, by_system, seed_in_name
from metrics.study.checks.arms import check_split
from metrics.study.checks.files import examples, repeats
from metrics.study.checks.whole_runs import REFUSED
from metrics.study.configured import ConfiguredStudy
from metrics.study.requests import as_requests

_TIES = {
    "auto": "They keep the order of the file.",
    "file": "They keep the order of the file.",
    "hash": "They are ordered by a seeded hash of the ids.",
    "id": "They are ordered by item id, descending.",
    "worst": "Relevant items go last among them.",
    "best": "Relevant items go first among them.",
}
# These explain other findings, and so come before them.
_CAUSES = ("swapped-columns", "no-overlap")
BLOCKED_OUTSIDE = "blocked-outside-audience"


def check_run(configured: ConfiguredStudy, run: RunKey, k: int) -> list[Finding]:
    """The findings about one run's lists and predictions. `k` is the deepest cut-off in use."""
    inputs = configured.study.inputs[run]
    of_lists = _of_lists(configured, run, k) if inputs.lists else ()
    return [*of_lists, *(_of_predictions(configured, run) if inputs.predictions else ())]


def all_findings(
    configured: ConfiguredStudy, by_run: Mapping[RunKey, Sequence[Finding]], digests: Mapping[RunKey, object]
) -> list[Finding]:
    """All findings of a study, gravest first. Runs with the same lists have equal `digests`.

    Raises:
        InputError: The lists have shown that a run cannot be scored as it is.
    """
    for run, own in by_run.items():
        if refusal := next((finding for finding in own if finding.code == REFUSED), None):
            raise InputError(replace(refusal, system=str(run)).headline + " " + refusal.action)
    folds = list(configured.folds.values()) or [configured]
    findings = [*configured.study.findings, *largest_findings(map(_no_relevant, folds)), *_by_system(by_run)]
    findings += _stars(folds[0])
    if name := configured.segment_name:
        summary, users = (
            f"only the segment “{name}” is scored",
            int(np.any([fold.audience for fold in folds], axis=0).sum()),
        )
        findings.append(Finding("segment-only", "info", summary, users, "user", "The other users were left out."))
    if configured.settings.item_to_item:
        findings = [finding for finding in findings if finding.code != "swapped-columns"]
    findings += [*_identical(digests), *_seeds_as_systems(configured.study.systems), *check_split(configured.split)]
    systems = {system: place for place, system in enumerate(configured.study.systems)}
    findings = _with_missing_lists_graded(merge_findings(findings), configured)
    return sorted(
        map(_of_requests, findings) if configured.units else findings,
        key=lambda f: (LEVELS.index(f.level), *_causes_first(f.code), systems.get(f.system or "", -1), f.summary),
    )


def _of_requests(finding: Finding) -> Finding:
    """Say "request" in a finding about the study's rows. Those that compare the files are about users still."""
    if finding.source and not finding.summary.startswith("rows of the truth"):
        return finding
    words = {name: as_requests(getattr(finding, name)) for name in ("summary", "unit", "action", "effect")}
    return replace(finding, **words)  # type: ignore[arg-type]


def _with_missing_lists_graded(findings: list[Finding], configured: ConfiguredStudy) -> list[Finding]:
    """Make it serious to have no list for most users, unless all systems are scored on the same sample."""
    studies = configured.study.folds.values() or [configured.study]
    users = max(np.count_nonzero(one.truth.lengths if one.truth else one.listed_users) for one in studies)
    counts = [finding.count for finding in findings if finding.code == "missing-lists"]
    alike = len(set(counts)) == 1 and len(counts) == len(by_system(configured.study.runs_with_lists))
    if configured.settings.missing == "skip" and alike:
        return findings
    return [replace(f, level="serious") if f.code == "missing-lists" and f.count > users / 2 else f for f in findings]


def _stars(configured: ConfiguredStudy) -> Iterator[Finding]:
    scale, settings = configured.study.scale, configured.settings
    if scale is None or settings.threshold is not None or not (suggested := scale.suggested_threshold):
        return
    if len(low := scale.levels[configured.is_relevant(scale.levels) & (scale.levels < suggested)]):
        yield Finding(
            "no-threshold",
            "warning",
            "the ratings look like stars, and there is no threshold",
            action=f"Every rating{' above 0' * (not settings.all_relevant)} counts as relevant, even a {low[0]:g}.",
            effect="To count only what users liked, use " + argument("threshold", f"{suggested:g}") + ".",
        )


def _by_system(by_run: Mapping[RunKey, Sequence[Finding]]) -> Iterator[Finding]:
    """A system's seeds and folds give each finding once, with the count of the run that has most."""
    for system, runs in by_system(by_run).items():
        for finding in largest_findings(by_run[run] for run in runs):
            if len(runs) > 1 and finding.count:
                worst = next(run for run in runs if finding in merge_findings(by_run[run]))
                finding = replace(
                    finding, action=finding.action + f" The count is for {worst.replicate}; no run has more."
                )
            yield replace(finding, system=system)


def _identical(digests: Mapping[RunKey, object]) -> Iterator[Finding]:
    originals: dict[object, RunKey] = {}
    for run, digest in digests.items():
        if (first := originals.setdefault((run.fold, digest), run)) == run:
            continue
        if first.system == run.system:
            code, summary = "identical-seeds", "some of its seeds have the same lists"
            effect = "If the seed did not reach the training, the spread over seeds is too small."
        else:
            code, summary = "identical-systems", f"its lists are the same as those of {first.system}"
            effect = "Check that the right file was loaded."
        yield Finding(code, "warning", summary, 0, "", "Both were scored.", effect, (), run.system)


def _seeds_as_systems(systems: Sequence[str]) -> Iterator[Finding]:
    groups: dict[str, list[str]] = {}
    for system in systems:
        if found := seed_in_name(system):
            groups.setdefault(found[0], []).append(system)
    if alike := [names for names in groups.values() if len(names) > 1]:
        yield Finding(
            "ungrouped-seeds",
            "info",
            f"the names of some systems differ only in a seed, such as {alike[0][0]} and {alike[0][1]}",
            sum(map(len, alike)),
            "system",
            "Each was scored as a system of its own. A seed column, or seed=1 in a file's name, makes them one.",
            "Until then no test counts the luck of training, and the best of them is the luckiest.",
        )


def _causes_first(code: str) -> tuple[int, str]:
    return _CAUSES.index(code) if code in _CAUSES else len(_CAUSES), code


def _about_users(
    configured: ConfiguredStudy,
    code: str,
    level: Level,
    users: Array,
    summary: str,
    action: str,
    effect: str,
) -> Iterator[Finding]:
    if len(users):
        shown = examples(user=(configured.study.users, users))
        yield Finding(code, level, summary, len(users), "user", action, effect, shown)


def _no_relevant(configured: ConfiguredStudy) -> Iterator[Finding]:
    if configured.study.truth is None:
        return
    threshold, skip = configured.settings.threshold, configured.settings.no_relevant == "skip"
    lacking = np.flatnonzero(configured.audience & (configured.relevant_count == 0))
    level: Level = "warning" if len(lacking) > configured.audience.sum() / 2 else "info"
    if configured.study.runs_with_lists and not configured.relevant_count.any():
        level = "serious"
    yield from _about_users(
        configured,
        "no-relevant",
        level,
        lacking,
        f"some users have no truth rating {'above 0' if threshold is None else f'of {threshold:g} or more'}",
        "Ranking metrics leave them out." if skip else "Ranking metrics score them as empty lists.",
        "Counting them (" + argument("no_relevant", "zero") + ") would lower every score."
        if skip
        else "That lowers every score alike.",
    )


def _of_lists(configured: ConfiguredStudy, run: RunKey, k: int) -> Iterator[Finding]:
    study, settings, audience = configured.study, configured.settings, configured.audience
    ranking, by = configured.ranking(run, k), configured.ordered_by(run)
    lengths, skip = ranking.lists.lengths, settings.missing == "skip"
    user, item = ranking.repeats
    yield from repeats("run", None, {"user": (study.users, user), "item": (study.items, item)})
    checks: list[tuple[str, Level, Array, str, str, str]] = [
        (
            "missing-lists",
            "warning",
            np.flatnonzero(audience & (lengths == 0)),
            "some users of the audience have no list",
            "They were left out." if skip else "They were scored as empty lists.",
            "Systems are then averaged over different users."
            if skip
            else "That lowers its ranking scores. If only a sample was meant to get lists, use "
            + argument("missing", "skip")
            + ".",
        ),
        (
            "unknown-users",
            "info",
            np.flatnonzero(~audience & configured.segment & (lengths > 0)),
            "some lists are for users who are not in the truth",
            "They were left out.",
            "With " + argument("audience", "all") + " they would count towards coverage and diversity.",
        ),
        (
            "short-lists",
            "warning",
            np.flatnonzero(audience & (lengths > 0) & (lengths < k)),
            f"some lists have fewer than {k:,} items",
            "They were scored as they are.",
            "The empty places count as misses in precision.",
        ),
        (
            "tied-scores",
            "warning",
            ranking.tied_users[audience[ranking.tied_users]],
            f"some lists have items with equal {by}s",
            _TIES[configured.ties],
            Message(
                "Other tools may order them otherwise; ",
                argument("ties", "worst"),
                " and ",
                argument("ties", "best"),
                " bound the scores.",
            ),
        ),
        (
            "rank-score-conflict",
            "warning" if by == "rank" else "info",
            ranking.conflicting_users[audience[ranking.conflicting_users]],
            "ranks and scores disagree on the order of some lists",
            f"The {by} decides.",
            "That is right for a re-ranked list; otherwise try " + argument("order", "score") + "."
            if by == "rank"
            else argument("order", "rank") + " would give other scores.",
        ),
    ]
    for check in checks:
        yield from _about_users(configured, *check)
    yield from _blocked_outside_audience(configured, run, k)
    if study.history is not None and study.previous_item is None:  # a next item may well be a repeat
        yield from _about_rows(
            configured,
            "already-seen",
            ranking.joined.seen.owner,
            ranking.lists.item[ranking.seen_slots],
            "lists hold items from the user's own history",
            "They keep their places.",
            "Unless repeat use is what you predict, they take places from items that could be hits.",
        )


def _blocked_outside_audience(configured: ConfiguredStudy, run: RunKey, k: int) -> Iterator[Finding]:
    if (blocked := configured.catalog.blocked) is None:
        return
    study, ranking = configured.study, configured.ranking(run, k)
    lists = ranking.lists.head(configured.list_lengths(run, k) * (configured.segment & ~configured.audience))
    if len(slots := np.flatnonzero(blocked[lists.item])):
        yield Finding(
            BLOCKED_OUTSIDE,
            "warning",
            f"lists of users outside the audience hold blocked items in their top {k:,}",
            len(slots),
            "slot",
            "The blocked metrics leave these lists out; " + argument("audience", "all") + " counts them.",
            "These users would still be shown the items, so a check on a blocked metric fails.",
            examples(user=(study.users, lists.owner_of(slots)), item=(study.items, lists.item[slots])),
        )


def _about_rows(
    configured: ConfiguredStudy,
    code: str,
    user: Array,
    item: Array,
    summary: str,
    action: str,
    effect: str,
) -> Iterator[Finding]:
    if count := int((inside := configured.audience[user]).sum()):
        shown = examples(user=(configured.study.users, user[inside]), item=(configured.study.items, item[inside]))
        yield Finding(code, "warning", summary, count, "row", action, effect, shown)


def _of_predictions(configured: ConfiguredStudy, run: RunKey) -> Iterator[Finding]:
    study, predicted = configured.study, configured.predicted(run)
    user, item = predicted.repeats
    yield from repeats("predictions", None, {"user": (study.users, user), "item": (study.items, item)})
    if study.truth is not None:
        rows = np.flatnonzero(configured.judged & np.isnan(predicted.truth_score))
        yield from _about_rows(
            configured,
            "missing-predictions",
            study.truth.owner[rows],
            study.truth.item[rows],
            "some truth rows have no prediction",
            "They were left out of the rating metrics.",
            "A system that skips the hard pairs looks better than it is; see prediction coverage.",
        )
