"""Optimiser steps. Each rule maps the values of a variable and its slots, and a gradient, to their new values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, widened
from opwright.kernels.resource_variable.lifecycle import VariableHandle

Rule = Callable[..., Sequence[Any]]

_BLOCK = 2**14  # elements at a time, so that a rule's temporaries stay in cache


def step(rule: Rule, handles: Sequence[VariableHandle], grad: Array, *settings: Any) -> None:
    """Apply `rule` to all of the variables at once, or if one does not fit to none."""
    # The locks are taken in one order, so that two steps cannot wait for each other.
    _lock_and_step(sorted(handles, key=id), rule, handles, grad, settings)


def _lock_and_step(
    unlocked: list[VariableHandle], rule: Rule, handles: Sequence[VariableHandle], grad: Array, settings: Sequence[Any]
) -> None:
    """It recurses because only a `with` statement releases a lock wherever Ctrl-C strikes."""
    with unlocked.pop().lock:
        if unlocked:
            _lock_and_step(unlocked, rule, handles, grad, settings)
            return
        dtype, values = grad.dtype, []
        for handle in handles:
            values.append(handle.read(dtype))
            handle.check_shape(grad, values[-1].shape)
        if grad.size > _BLOCK or dtype != widened(dtype):
            values.clear()  # a value that is still referred to would be copied
            _step_in_blocks(rule, handles, grad, settings)
        else:
            for place, result in enumerate(rule(*values, grad, *settings)):
                handles[place].adopt(np.asarray(result, order="C"))


def _step_in_blocks(rule: Rule, handles: Sequence[VariableHandle], grad: Array, settings: Sequence[Any]) -> None:
    """In place, and widened."""
    wide = widened(grad.dtype)
    settings = [setting.astype(wide) if type(setting) is np.ndarray else setting for setting in settings]
    targets = [handle.writable(grad.dtype) for handle in handles]
    try:
        flat = [array.ravel() for array in (*targets, grad)]
        for start in range(0, grad.size, _BLOCK):
            blocks = [array[start : start + _BLOCK] for array in flat]
            for place, result in enumerate(rule(*[block.astype(wide, copy=False) for block in blocks], *settings)):
                blocks[place][...] = result
    finally:
        for handle, target in zip(handles, targets, strict=True):
            handle.adopt(target)


def _rest(fraction: Array) -> Array:
    """`1 - fraction`. A scalar is the quicker to compute with by itself, and an array beside other arrays."""
    return np.asarray(1 - fraction[()])


def gradient_descent(var: Array, grad: Array, rate: Any) -> Sequence[Any]:
    return (var - grad * rate,)


def momentum(var: Array, accum: Array, grad: Array, rate: Any, decay: Any, nesterov: bool) -> Sequence[Any]:
    accum = accum * decay + grad
    return var - (accum * decay + grad if nesterov else accum) * rate, accum


def keras_momentum(var: Array, accum: Array, grad: Array, rate: Any, decay: Any, nesterov: bool) -> Sequence[Any]:
    descent = grad * rate
    accum = accum * decay - descent
    return (accum * decay - descent if nesterov else accum) + var, accum


def adagrad(var: Array, accum: Array, grad: Array, rate: Any, epsilon: Any, update_slots: bool) -> Sequence[Any]:
    accum = grad * grad + accum if update_slots else accum
    return var - grad * rate / (np.sqrt(accum) + epsilon), accum


def rms_prop(var: Array, ms: Array, mom: Array, grad: Array, *settings: Any) -> Sequence[Any]:
    rate, rho, decay, epsilon = settings
    ms = (grad * grad - ms) * _rest(rho) + ms
    mom = grad * rate / np.sqrt(ms + epsilon) + mom * decay
    return var - mom, ms, mom


def adam(var: Array, m: Array, v: Array, grad: Array, *settings: Any) -> Sequence[Any]:
    beta1_power, beta2_power, rate, beta1, beta2, epsilon, nesterov = settings
    rate = np.asarray(rate[()] * np.sqrt(1 - beta2_power[()]) / (1 - beta1_power[()]))
    m = (grad - m) * _rest(beta1) + m
    v = (grad * grad - v) * _rest(beta2) + v
    return var - (grad * _rest(beta1) + m * beta1 if nesterov else m) * rate / (np.sqrt(v) + epsilon), m, v
