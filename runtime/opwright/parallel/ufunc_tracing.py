"""Learning which ufuncs an elementwise kernel calls, so that each can be told where to write."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from opwright.core.dtypes import Array, DType
from opwright.system.interrupts import in_own_context


class Value:
    """An input of a computation, or the result of one of its steps."""

    __slots__ = ("dtype",)

    def __init__(self, dtype: DType) -> None:
        self.dtype = dtype


class Step(NamedTuple):
    """`function(*operands, out=...)`, where `out` is an array, or a tuple of them if there are several results."""

    function: Callable[..., Any]
    operands: tuple[Any, ...]
    """Values and numbers."""
    results: tuple[Value, ...]
    is_whole_kernel: bool = False
    is_costly: bool = False
    is_thread_safe: bool = False
    """Whether it is NumPy's or SciPy's own code. Another library's ufunc may keep state between calls."""
    explain: Callable[[Exception], Exception] | None = None
    operation: Any = None
    """What the kernel called: a ufunc, `np.where`, `np.ndarray.clip`, or `store` for a cast."""


def store(source: Any, out: Array) -> None:
    np.copyto(out, source, "unsafe")


def _select(condition: Any, chosen: Any, other: Any, out: Array) -> None:
    """Write `np.where(...)` by masking bits. NumPy branches on each element, which can take ten times as long."""
    if out.itemsize > 8:
        out[...] = np.where(condition, chosen, other)
        return
    bits = np.dtype(f"u{out.itemsize}")
    chosen, other = (np.asarray(x, out.dtype).view(bits) for x in (chosen, other))
    np.bitwise_xor((chosen ^ other) * np.asarray(condition, bool), other, out.view(bits))


@in_own_context
def steps_of(
    kernel: Callable[..., Sequence[Any]],
    checked: Callable[..., Sequence[Any]],
    operands: Sequence[Value],
    dtypes: Sequence[DType],
) -> tuple[list[Step], list[Value]]:
    """The steps that compute `kernel(*operands)` as `dtypes`, and its results.

    If the kernel is more than ufuncs, the one step calls `checked`: the kernel, with its results held to `dtypes`.
    """
    steps: list[Step] = []
    # If the kernel is at fault, it will fail again on the arrays.
    with contextlib.suppress(Exception, _Opaque), np.errstate(all=_UNCHANGED):
        probes = kernel(*(_Probe(value, steps) for value in operands))
        if all(type(probe) is _Probe for probe in probes):
            return steps, [probe.astype(dtype).value for probe, dtype in zip(probes, dtypes, strict=True)]

    def whole(*blocks: Array, out: Any) -> None:
        for result, target in zip(checked(*blocks), out if type(out) is tuple else (out,), strict=True):
            target[...] = result

    results = list(map(Value, dtypes))
    return [Step(whole, tuple(operands), tuple(results), is_whole_kernel=True)], results


_UNCHANGED: Any = "print"
"""An error mode that no kernel uses. Tracing starts in it, so any other mode was set by the kernel."""


def _is_from_numpy_or_scipy(function: Callable[..., Any]) -> bool:
    if not isinstance(function, np.ufunc):  # a method of arrays that the probe chose
        return True
    return any(
        getattr(sys.modules.get(home), function.__name__, None) is function for home in ("numpy", "scipy.special")
    )


class _Opaque(BaseException):
    """The kernel does more than call ufuncs. It is no `Exception`, so that the kernel cannot catch it by accident."""


class _Probe(NDArrayOperatorsMixin):
    """Stands in for a block of an array, and records the ufuncs that are called on it."""

    size = 2**16
    """A typical block's size. An elementwise kernel's result cannot depend on it, though its method may."""

    def __init__(self, value: Value, steps: list[Step]) -> None:
        self.value, self.dtype, self.itemsize, self._steps = value, value.dtype, value.dtype.itemsize, steps

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc.signature:
            raise _Opaque
        return self._record(ufunc, operands)

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> Any:
        if function not in (np.where, np.clip) or len(operands) != 3 or options:
            raise _Opaque
        return self._record(np.where if function is np.where else np.ndarray.clip, operands)

    def clip(self, low: Any, high: Any) -> Any:
        return self._record(np.ndarray.clip, (self, low, high))

    def conjugate(self) -> Any:
        return self._record(np.conjugate, (self,)) if self.dtype.kind == "c" else self

    def astype(self, dtype: Any, *, copy: bool = True) -> Any:
        return self if self.dtype == dtype else self._record(store, (self,), [np.dtype(dtype)])

    def _record(self, function: Callable[..., Any], operands: Sequence[Any], dtypes: Sequence[DType] = ()) -> Any:
        changed: dict[str, Any] = {fault: mode for fault, mode in np.geterr().items() if mode != _UNCHANGED}
        if set(changed.values()) - {"ignore"} or any(type(x) is not _Probe and np.ndim(x) for x in operands):
            raise _Opaque
        if not dtypes:
            with np.errstate(all="ignore"):
                empty = function(*(np.empty(0, x.dtype) if type(x) is _Probe else x for x in operands))
            dtypes = [array.dtype for array in (empty if type(empty) is tuple else (empty,))]
        if any(dtype.hasobject or not dtype.itemsize for dtype in dtypes):
            raise _Opaque
        results = tuple(map(Value, dtypes))
        values = tuple([x.value if type(x) is _Probe else x for x in operands])
        run = _select if function is np.where else function
        run = np.errstate(**changed)(run) if changed else run
        self._steps.append(
            Step(run, values, results, is_thread_safe=_is_from_numpy_or_scipy(function), operation=function)
        )
        probes = tuple([_Probe(value, self._steps) for value in results])
        return probes if len(probes) > 1 else probes[0]

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise _Opaque

    # An array's `**` is not always `np.power`.
    __array__ = __bool__ = __getattr__ = __pow__ = _refuse
