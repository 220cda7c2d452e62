"""Numbers as people read them: few digits, and the same number of decimals down a column."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from metrics.findings import Finding, alike_findings
from metrics.run_key import RunKey, by_fold

Write = Callable[[float], str]
MISSING = "–"
MOST_ALIKE = 6
PICKED_WORDS = "the users were picked by their scores"
PROPER_NAMES = ("Brier", "Gini", "Kendall", "Spearman")


def formatter(values: Iterable[float | None], digits: int = 3, signed: bool = False) -> Callable[[float | None], str]:
    """One format for all these values: `digits` significant digits for the largest, one more if most are smaller."""
    finite = sorted(abs(value) for value in values if value and math.isfinite(value))
    top, decimals = max(finite, default=0.0), digits
    if finite:
        size = max(math.floor(math.log10(finite[(len(finite) - 1) // 2])), math.floor(math.log10(top)) - 1)
        decimals = digits if top == 1 else max(0, digits - 1 - size)
    if top >= 1 and all(isinstance(value, int) or (top > 1 and value == round(value)) for value in finite):
        decimals = 0
    style = f".{digits}g" if top >= 1e12 or decimals > 8 else f",.{decimals}f"

    def write(value: float | None) -> str:
        if value is None or not math.isfinite(value):
            return MISSING
        return re.sub("^-", "−", format(value, f"{'+' if signed and value else ''}z{style}"))

    return write


def number(value: float | None, signed: bool = False) -> str:
    return formatter([value], signed=signed)(value)


def percent(share: float | None, signed: bool = False) -> str:
    if share is None or not math.isfinite(share):
        return MISSING
    size = abs(share)
    # Rounding must not turn "nearly all" into 100%, nor "a few" into 0%.
    if not signed and (0.9995 <= share < 1 or 0 < share < 0.00005):
        return ">99.9%" if share > 0.5 else "<0.01%"
    decimals = 0 if size >= 0.0995 or size == 0 else 1 if size >= 0.001 else 2
    decimals = 1 if 0.995 <= size < 1 else decimals
    return format(share, f"{'+' if signed and share else ''}z,.{decimals}%").replace("-", "−")


def telling_apart(values: Sequence[float], first: float, second: float) -> Write:
    """The format for `values`, with more digits if it takes them to tell `first` from `second`."""
    writers = [formatter(values, digits) for digits in range(3, 9)]
    return next((write for write in writers if write(first) != write(second)), writers[0])


def percent_beside(target: float, shares: Iterable[float]) -> Write:
    """Percentages with enough decimals to print the target exactly, and to tell each share below it from it."""
    below = [share for share in shares if share < target - 1e-12]

    def enough(decimals: int) -> bool:
        exact = math.isclose(round(100 * target, decimals), 100 * target)
        return exact and all(f"{share:.{decimals}%}" != f"{target:.{decimals}%}" for share in below)

    return f"{{:.{next(filter(enough, range(6)), 6)}%}}".format


def p_value(p: float | None) -> str:
    if p is None or math.isnan(p):
        return MISSING
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_phrase(p: float) -> str:
    return f"p {text}" if (text := p_value(p)).startswith("<") else f"p = {text}"


def listed(words: Sequence[str], most: int = 4) -> str:
    """ "a, b and c", or "a, b, c and 9 others"."""
    words = list(words) if len(words) <= most else [*words[: most - 1], f"{len(words) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def as_one_finding(alike: Sequence[Finding]) -> Finding:
    """For display, in place of findings that say the same of several systems or files."""
    if len(alike) == 1:
        return alike[0]
    least, most = min(one.count for one in alike), max(one.count for one in alike)
    amount = f" ({'up to ' * (least < most)}{counted(most, alike[0].unit)} each)" if most else ""
    places = listed([one.system or one.source or "all files" for one in alike])
    return replace(alike[0], system=places, summary=alike[0].summary + amount, count=0)


def in_brief(findings: Iterable[Finding]) -> list[Finding]:
    """For display: what is said of many systems, as in a sweep, is said once."""
    groups = alike_findings(findings)
    return [one for alike in groups for one in ([as_one_finding(alike)] if len(alike) > MOST_ALIKE else alike)]


def why_withheld(findings: Iterable[Finding]) -> str:
    """Say why no winner is named, given the findings that withhold one."""
    return "a serious finding stands" if any(one.level == "serious" for one in findings) else PICKED_WORDS


def inline(label: str) -> str:
    """A metric's label inside a sentence."""
    plain = re.match(r"[A-Z][a-z]", label) and not label.startswith(PROPER_NAMES)
    return label[0].lower() + label[1:] if plain else label


def opening(text: str) -> str:
    """Text at the start of a sentence. A name such as nDCG keeps its small letter."""
    return text[0].upper() + text[1:] if re.match(r"[a-z][a-z ]", text) else text


def agreeing(subjects: Sequence[str], singular: str, plural: str, most: int = 4) -> str:
    """The subjects with their verb: "a has", or "a and b have"."""
    return f"{listed(subjects, most)} {singular if len(subjects) == 1 else plural}"


def sample_size(users: int | None, requests: int | None = None, noun: str = "user") -> str:
    """Word what a score or a test is over: "1,280 users", or "387 requests from 99 sessions"."""
    return (
        counted(users or 0, noun)
        if requests is None
        else f"{counted(requests, 'request')} from {counted(users or 0, noun)}"
    )


def replication(runs: Iterable[RunKey]) -> str:
    """What one system's runs are, such as "3 seeds" or "3 seeds and 5 folds"; empty for one run."""
    folds = by_fold(dict.fromkeys(runs))
    counts = {"seed": max(map(len, folds.values()), default=0), "fold": len(folds)}
    return listed([counted(count, noun) for noun, count in counts.items() if count > 1])


def named(system: str) -> str:
    """A system's name between Unicode isolate marks, which pages use to highlight it within a sentence."""
    return "\u2068" + re.sub("[\u2066-\u2069]", "", system) + "\u2069"


def unmarked(text: object) -> str:
    """Text without the marks of `named`."""
    return re.sub("[\u2068\u2069]", "", str(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
