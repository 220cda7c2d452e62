"""Record ranx's fusions in `ranx.json`. It needs only ranx: `uv run --no-project --with ranx==0.3.21 FILE`."""

import json
import random
from pathlib import Path

from ranx import Run, fuse

WEIGHTS = [2, 1, 0.5]
# Recscope's options -> ranx's normalisation, method and parameters
CASES = {
    "method=rrf": (None, "rrf", {}),
    "c=5": (None, "rrf", {"k": 5}),
    "method=sum": ("min-max", "sum", {}),
    "method=sum,weights=2:1:0.5": ("min-max", "wsum", {"weights": WEIGHTS}),
    "method=mnz": ("min-max", "mnz", {}),
    "method=mnz,weights=2:1:0.5": ("min-max", "wmnz", {"weights": WEIGHTS}),
    "method=borda": (None, "bordafuse", {}),
    "method=borda,weights=2:1:0.5": (None, "w_bordafuse", {"weights": WEIGHTS}),
}

if __name__ == "__main__":
    rng = random.Random(0)
    runs = {
        name: {
            f"u{user}": {f"i{item}": round(rng.gauss(0, 3), 4) for item in rng.sample(range(12), rng.randint(1, 8))}
            for user in range(8)
        }
        for name in "abc"
    }
    fused = {}
    for options, (norm, method, params) in CASES.items():
        params = {name: [float(w) for w in value] if name == "weights" else value for name, value in params.items()}
        fused[options] = dict(fuse([Run(run) for run in runs.values()], norm, method, params).to_dict())
    Path(__file__).with_name("ranx.json").write_text(json.dumps({"runs": runs, "fused": fused}) + "\n")
