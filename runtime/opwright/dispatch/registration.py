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
    """Have `cache.forget()` called whenever a kernel or rule is registered, for as long as `cache` lives."""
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
    """Make the decorated function an op's kernel, in place of the one in its definition.

    The function is called with the inputs by position, and by keyword with the attrs that the inputs do not determine.
    It must not write to its inputs. Code that is already compiled is compiled again on its next call.

    Args:
        op_function: A generated function, such as `my_ops.outer`.
        device: The kernel serves only calls that pass this `device=`. By default it serves calls that name none.

    Returns:
        A decorator, which returns the function unchanged.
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
    """Make the decorated function an op's gradient, in place of the rules in its definition.

    The function takes `grad`, then by keyword whichever inputs, outputs and attrs it names. It returns `{input:
    cotangent}`, with `None` for zero. An input that it leaves out keeps its definition's rule. If it is linear in
    `grad` and written in ops, it serves forward mode and higher orders too.

    Args:
        op_function: A generated function, such as `my_ops.outer`.

    Returns:
        A decorator, which returns the function unchanged.
    """
    op = op_of(op_function)

    def register(function: GradientFunction) -> GradientFunction:
        op.bindings.gradient = HandWritten(lambda: function)
        op.bindings.rules = None
        invalidate_caches()
        return function

    return register
