"""How large a model may be, so that a small file cannot ask for endless work."""

from opwright.core.errors import OpValueError

MAX_NESTING = 100
MAX_NODES = 1_000_000


def check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise OpValueError(f"calls, branches and loops are nested more than {MAX_NESTING} deep")


def check_size(count: int) -> None:
    if count > MAX_NODES:
        raise OpValueError(f"with its calls and loops expanded, the graph has more than {MAX_NODES:,} nodes")
