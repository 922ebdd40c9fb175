"""Kernels and gradients that users supply from their own modules."""

from __future__ import annotations

import keyword
import weakref
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar

from opwright.core.op import HandWritten, op_of
from opwright.dispatch.execution import forget_signatures
from opwright.system.fork_safety import fork_safe_lock

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
GradientFunction = TypeVar("GradientFunction", bound=Callable[..., Mapping[str, Any]])


class Cache(Protocol):
    """Holds code that was traced or compiled with the kernels and gradients of the time."""

    def forget(self) -> None: ...


_caches: weakref.WeakSet[Cache] = weakref.WeakSet()
_caches_lock = fork_safe_lock()


def forget_on_registration(cache: Cache) -> None:
    with _caches_lock:
        _caches.add(cache)


def invalidate_caches() -> None:
    with _caches_lock:
        caches = list(_caches)
    for cache in caches:
        cache.forget()


def identifier(name: str) -> str:
    """A definition's name as a hand-written function spells it."""
    return f"{name}_" if keyword.iskeyword(name) else name


def register_kernel(op_function: Callable[..., Any], device: str | None = None) -> Callable[[Kernel], Kernel]:
    """Make the decorated function the op's kernel for `device`, or with no device its default kernel.

    It is called with the inputs by position, and by keyword with the attrs that the inputs do not determine.
    """
    op = op_of(op_function)
    names = {attr.keyword: identifier(attr.name) for attr in op.parameters}

    def register(kernel: Kernel) -> Kernel:
        op.bindings.kernels[device] = lambda *inputs, **attrs: kernel(*inputs, **{names[k]: attrs[k] for k in attrs})
        forget_signatures(op)
        invalidate_caches()
        return kernel

    return register


def register_gradient(op_function: Callable[..., Any]) -> Callable[[GradientFunction], GradientFunction]:
    """Make the decorated function the op's gradient.

    It takes `grad`, then by keyword whichever inputs, outputs and attrs it names, and returns
    `{input: cotangent}`, with `None` for zero. An input that it leaves out keeps its definition's rule.
    """
    op = op_of(op_function)

    def register(function: GradientFunction) -> GradientFunction:
        op.bindings.gradient = HandWritten(lambda: function)
        op.bindings.rules = None
        invalidate_caches()
        return function

    return register
