"""The peers' environments. Their requirements clash, so each gets its own, made with uv."""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.data import WORK

PEERS = {
    "pytrec_eval": ["pytrec-eval-terrier==0.5.11", "pandas", "pyarrow"],
    "rectools": ["rectools==0.19.0", "pyarrow==23.*"],
    "ranx": ["ranx==0.3.21", "pandas", "pyarrow"],
}


def python_of(tool: str) -> Path:
    if tool not in PEERS:
        return Path(sys.executable)
    folder, wanted = WORK / "environments" / tool, " ".join(PEERS[tool])
    python, stamp = folder / "bin" / "python", folder / "requirements"
    if not stamp.exists() or stamp.read_text() != wanted:
        if not shutil.which("uv"):
            sys.exit(f"{tool} is installed with uv, which is not on the PATH. Install uv, or pass --tools recscope.")
        shutil.rmtree(folder, ignore_errors=True)
        for step in (
            ["venv", folder, "--python", sys.executable],
            ["pip", "install", "--python", python, *PEERS[tool]],
        ):
            if subprocess.run(["uv", "--quiet", *map(str, step)], check=False).returncode:
                sys.exit(f"{tool} could not be installed; see above. Leave it out with --tools.")
        stamp.write_text(wanted)
    return python
