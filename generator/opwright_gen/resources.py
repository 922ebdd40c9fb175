"""Where the standard definitions and the templates are: inside a wheel's package, or in place in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "opdefs").is_dir() else _PACKAGE.parents[1]

STANDARD_DEFINITIONS = _ROOT / "opdefs"
TEMPLATES = _ROOT / "templates"
STANDARD_PACKAGE = "opwright_ops"
