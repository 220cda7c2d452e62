"""Recscope compares recommender systems: which is better, by how much, for whom and at what cost.

The names in `__all__`, here and in `recscope.baselines` and `recscope.interleaving`, are the public API.
"""

from importlib.util import find_spec as _find_spec
from pathlib import Path as _Path

_ours, _found = _Path(__file__).parents[1] / "metrics" / "__init__.py", _find_spec("metrics")
if _found and _found.origin and _Path(_found.origin).resolve() != _ours.resolve():
    raise ImportError(
        f"{_found.origin} hides Recscope's own package, which is also named 'metrics'. "
        "Rename yours, say to my_metrics, and restart Python."
    )

from metrics import Finding, InputError, register  # noqa: E402
from recscope import baselines as baselines  # noqa: E402
from recscope import interleaving as interleaving  # noqa: E402
from recscope.api import DataWarning, demo_folder, evaluate, load  # noqa: E402
from recscope.arrays import from_arrays, from_factors  # noqa: E402
from recscope.result import Result  # noqa: E402

__all__ = [
    "DataWarning",
    "Finding",
    "InputError",
    "Result",
    "demo_folder",
    "evaluate",
    "from_arrays",
    "from_factors",
    "load",
    "register",
]
