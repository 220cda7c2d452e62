"""Files that the wheel carries inside this package, and the checkout beside it."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
STATIC = PACKAGE / "static"
_HOME = PACKAGE if (PACKAGE / "demo_data").is_dir() else PACKAGE.parent
DEMO = _HOME / "demo_data"
CONFIG = _HOME / ".streamlit" / "config.toml"
