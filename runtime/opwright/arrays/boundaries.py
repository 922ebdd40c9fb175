"""Where a transform calls user code: what that code may write to, and who sees its writes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy import ndarray

from opwright.arrays.state import is_transforming, read_all, wrap
from opwright.arrays.traced_array import TracedArray
from opwright.core import trees
from opwright.core.dtypes import is_inexact
from opwright.core.errors import OpValueError, TracerError
from opwright.core.tracers import Tracer, new_level, thread_state

Tree = TypeVar("Tree")


class WriteScope:
    """A block that may write only to the traced arrays that are made inside it."""

    __slots__ = ("_outer",)

    def __enter__(self) -> None:
        self._outer, thread_state.write_scope = thread_state.write_scope, new_level()

    def __exit__(self, *exception: object) -> None:
        thread_state.write_scope = self._outer


def nested_write_scope() -> contextlib.AbstractContextManager[None]:
    """The write scope of a branch or loop. Outside every transform there is nothing to protect, so it does nothing."""
    return WriteScope() if is_transforming() else contextlib.nullcontext()


def is_scalar(argument: Any) -> bool:
    """Whether NumPy would refuse to write to this argument, although it has a dtype or is a number."""
    return argument.is_scalar if type(argument) is TracedArray else not isinstance(argument, ndarray)


def is_c_contiguous(argument: Any) -> bool:
    if type(argument) is TracedArray:
        return argument.is_c_contiguous
    return isinstance(argument, ndarray) and argument.flags.c_contiguous


def stand_in(value: Any, argument: Any) -> Any:
    """Make the array that a transformed function gets for `argument`. It holds `value`, in the same memory order."""
    if isinstance(value, Tracer) and not value.owner.has_mutable_arrays:
        return value
    if not isinstance(value, (Tracer, ndarray)) or (value.shape == () and is_scalar(argument)):
        return value[()] if isinstance(value, ndarray) else wrap(value)
    is_contiguous = is_c_contiguous(argument)
    array = TracedArray.array_of(np.array(value) if isinstance(value, ndarray) else value, is_contiguous)
    if not is_contiguous:  # Even a vector may be strided, and then `ravel` copies it.
        array.get_view().storage.is_c_ordered = False
    return array


def wrap_all(tree: Tree) -> Tree:
    """Wrap each bare tracer among a transform's results in an array for its caller."""
    wrapped: Tree = trees.map_leaves(wrap, tree)
    return wrapped


def own_copy(leaf: Any) -> Any:
    """A copy for user code to hold, so that neither it nor the original changes when the other is written to."""
    if type(leaf) is TracedArray:
        return leaf.copy("K")
    if type(leaf) is ndarray:
        is_fillable = is_transforming() and is_inexact(leaf.dtype)
        return stand_in(leaf, leaf) if is_fillable else leaf.copy("K")
    return wrap(leaf)


def carry_over(state: Sequence[Any], returned: Sequence[Any]) -> list[Any]:
    """A loop's next state, in which no array shares memory with another or with anything outside the loop."""
    return [new if new is old else own_copy(new) for old, new in zip(state, returned, strict=True)]


@contextlib.contextmanager
def lend(arguments: Sequence[Any], values: Sequence[Any], borrower: str, is_linked: bool = True) -> Iterator[list[Any]]:
    """Open a write scope, and yield copies of `arguments` that hold `values`, for the function named `borrower`.

    Once a copy has been written to, it is an error to read its original. A call that only repeats an earlier one passes
    `is_linked=False`, since the originals may have changed since.
    """
    with nested_write_scope():
        copies = list(map(stand_in, values, arguments))
        pairs = [
            (argument.get_view().storage, copy.get_view().storage)
            for argument, copy in zip(arguments, copies, strict=True)
            if is_linked and type(argument) is TracedArray and type(copy) is TracedArray and not argument.is_scalar
        ]
        refusal = (
            f"this array was passed to {borrower} and written to inside it, which does not show under this name; "
            "write to a .copy() there, and return that"
        )
        for original, copy in pairs:
            original.may_alias(copy, refusal)
        try:
            yield copies
        finally:
            for _, copy in pairs:
                copy.forget_aliases()


def find_written(arrays: Sequence[Any]) -> dict[int, Any]:
    """By place, the final value of each stand-in that the function has written to."""
    return {place: a.read() for place, a in enumerate(arrays) if type(a) is TracedArray and a.has_changed}


def check_written(arguments: Sequence[Any], places: Sequence[int], what: str) -> None:
    """Refuse written arguments that cannot be given the final values of their copies."""
    for place in places:
        written = arguments[place]
        if not isinstance(written, (ndarray, TracedArray)):
            raise TracerError(f"{what} writes to an argument, so pass an array for the {type(written).__name__}")
        if isinstance(written, ndarray) and not written.flags.writeable:
            raise OpValueError(f"{what} writes to an argument that is read-only")
        if any(_share_memory(written, other) for at, other in enumerate(arguments) if at != place):
            raise TracerError(f"{what} writes to an argument that shares memory with another; pass a .copy()")


def _share_memory(first: Any, second: Any) -> bool:
    if type(first) is TracedArray and type(second) is TracedArray and not second.is_scalar:
        views = first.get_view(), second.get_view()
        if views[0].storage is not views[1].storage:
            return False
        positions = [view.positions() for view in views]
        return any(isinstance(each, Tracer) for each in positions) or np.shares_memory(*positions)
    return isinstance(first, ndarray) and isinstance(second, ndarray) and np.shares_memory(first, second)


def write_back(arguments: Sequence[Any], written: dict[int, Any]) -> None:
    """Give each argument the final value of its stand-in."""
    for place, value in written.items():
        if type(argument := arguments[place]) is TracedArray:
            argument.get_view().storage.refusal = None
        np.copyto(argument, wrap(value))


def call_on_arrays(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function, such as a gradient rule, from code that has bare tracers and wants those back."""
    leaves, structure = trees.flatten((args, kwargs))
    with nested_write_scope():
        if any(isinstance(leaf, Tracer) for leaf in leaves):
            args, kwargs = trees.unflatten(structure, map(wrap, leaves))
        return read_all(function(*args, **kwargs))


def on_bare_tracers(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` with bare tracers going in and coming out, for the runtime's own use of the public transforms."""
    return lambda *args: read_all(function(*read_all(args)))
