"""Metrics in a saved file. They are stored option by option, and so outlive changes to the registry."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn

from msgspec import structs

from metrics.errors import Unavailable
from metrics.measures.averaging import Over
from metrics.measures.options import write_value
from metrics.measures.registry import OWN_FAMILY, Metric, lookup
from metrics.measures.spec import Spec
from metrics.saved.layout import DamagedFile
from metrics.saved.manifest import Declaration, StoredSpec
from metrics.study.settings import MAX_K


def declaration(metric: Metric) -> dict[str, str]:
    return {name: getattr(metric, name) for name in Declaration.__struct_fields__}


def spec_to_json(spec: Spec) -> dict[str, Any]:
    return {
        "metric": spec.metric.name,
        "options": spec.options,
        "typed": list(spec.typed),
        "k": spec.k,
        "cut": spec.has_cutoff,
        "needs": ", ".join(spec.needs),
        "over": spec.over.name.lower(),
        "undefined": spec.undefined,
    }


class SpecReader:
    """Turns stored specs into specs. A metric that is unknown, or has lost an option, is made from its declaration."""

    def __init__(self, declarations: Mapping[str, Declaration]) -> None:
        self._declarations = declarations
        self._placeholders: dict[tuple[str, ...], Metric] = {}

    def spec(self, stored: StoredSpec) -> Spec:
        name, options, k = stored.metric, stored.options, stored.k
        if name not in self._declarations or not (k is None or 1 <= k <= MAX_K):
            raise DamagedFile(f"the metric '{name}' is not described in full")
        metric = lookup(name)
        # Whatever is registered under a user's name today, the saved values came from the function of that day.
        if (
            metric is None
            or OWN_FAMILY in (metric.family, self._declarations[name].family)
            or not _fit(metric, options)
        ):
            metric = self._placeholder(stored)
        # An option that came later takes its default, which is how the metric behaved before.
        return Spec(metric, tuple((metric.defaults | options).items()), k, stored.cut, stored.typed)

    def _placeholder(self, stored: StoredSpec) -> Metric:
        name, declared = stored.metric, self._declarations[stored.metric]
        metric = Metric(
            name=name,
            compute=_not_here,
            use="",
            caveat="",
            needs=stored.needs,
            over=Over.__members__.get(stored.over.upper(), Over.AUDIENCE),
            cutoff="list" if stored.cut else "none",
            undefined=stored.undefined,
            **structs.asdict(declared),
        )
        return self._placeholders.setdefault((name, stored.needs, stored.over, str(metric.cutoff)), metric)


def _fit(metric: Metric, options: Mapping[str, Any]) -> bool:
    """Whether the metric still takes these options."""
    try:
        for name, value in options.items():
            option = metric.options[name]
            if value != option.default and value != option.parse(
                value if isinstance(value, str) else write_value(value)
            ):
                return False
    except (KeyError, ValueError):
        return False
    return True


def _not_here(*_: Any, **__: Any) -> NoReturn:
    raise Unavailable("is known only from a saved evaluation")
