"""How large a model may be, so that a small file cannot ask for endless work."""

from opwright.core.errors import OpValueError

DEEPEST_NESTING = 100
MOST_NODES = 1_000_000


def check_depth(depth: int) -> None:
    if depth > DEEPEST_NESTING:
        raise OpValueError(f"calls, branches and loops are nested more than {DEEPEST_NESTING} deep")


def check_size(count: int) -> None:
    if count > MOST_NODES:
        raise OpValueError(f"with its calls and loops expanded, the graph has more than {MOST_NODES:,} nodes")
