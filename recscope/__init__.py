"""Recscope compares recommender systems: which is better, by how much, for whom and at what cost.

The names in `__all__`, here and in `recscope.baselines` and `recscope.interleaving`, are the public API.
"""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from pathlib import Path as _Path

_ours, _found = _Path(__file__).parents[1] / "metrics" / "__init__.py", _find_spec("metrics")
if _found and _found.origin and _Path(_found.origin).resolve() != _ours.resolve():
    raise ImportError(
        f"{_found.origin} hides Recscope's own package, which is also named 'metrics'. "
        "Rename yours, say to my_metrics, and restart Python."
    )

TYPE_CHECKING = False  # type checkers take it for true, and `typing` is slow to import
if TYPE_CHECKING:
    from metrics import Finding, InputError, register
    from recscope import baselines as baselines
    from recscope import interleaving as interleaving
    from recscope.api import DataWarning, demo_folder, evaluate, load
    from recscope.arrays import from_arrays, from_factors
    from recscope.paper import paper_table
    from recscope.result import Result
else:
    # Each name loads when it is first used, so that the command can take charge of Ctrl-C before NumPy is imported.
    _HOMES = {
        **dict.fromkeys(("Finding", "InputError", "register"), "metrics"),
        **dict.fromkeys(("DataWarning", "demo_folder", "evaluate", "load"), "recscope.api"),
        **dict.fromkeys(("from_arrays", "from_factors"), "recscope.arrays"),
        "paper_table": "recscope.paper",
        "Result": "recscope.result",
    }
    _MODULES = ("baselines", "interleaving")

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return _import_module(f"recscope.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'recscope' has no attribute '{name}'")
        return getattr(_import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES, *_MODULES})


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
    "paper_table",
    "register",
]
