"""Optimiser steps. Each rule maps the values of a variable and its slots, and a gradient, to their new values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, widened
from opwright.kernels.resource_variable.lifecycle import VariableHandle

Rule = Callable[..., Sequence[Any]]

_BLOCK = 2**14
"""How many elements are updated at a time, so that a rule's temporaries stay in cache. All at once, a step of Adam
on four million weights takes 1.7 times as long."""


def step(rule: Rule, handles: Sequence[VariableHandle], grad: Array, *settings: Any) -> None:
    """Apply `rule` to all of the variables at once. If the gradient does not fit one of them, none changes."""
    # The locks are taken in one order, so that two steps cannot wait for each other.
    _lock_and_step(sorted(handles, key=id), rule, handles, grad, settings)


def _lock_and_step(
    unlocked: list[VariableHandle], rule: Rule, handles: Sequence[VariableHandle], grad: Array, settings: Sequence[Any]
) -> None:
    """Take each lock, then step. This recurses because only a `with` block is sure to release a lock on Ctrl-C."""
    with unlocked.pop().lock:
        if unlocked:
            _lock_and_step(unlocked, rule, handles, grad, settings)
            return
        for handle in handles:
            handle.check_shape(grad, handle.read(grad.dtype).shape)
        _step_in_blocks(rule, handles, grad, settings)


def _step_in_blocks(rule: Rule, handles: Sequence[VariableHandle], grad: Array, settings: Sequence[Any]) -> None:
    """Update the variables in place, computing in float32 for narrower dtypes."""
    wide = widened(grad.dtype)
    settings = [setting.astype(wide, copy=False) if type(setting) is np.ndarray else setting for setting in settings]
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
    ms = (grad * grad - ms) * (1 - rho) + ms
    mom = grad * rate / np.sqrt(ms + epsilon) + mom * decay
    return var - mom, ms, mom


def adam(var: Array, m: Array, v: Array, grad: Array, *settings: Any) -> Sequence[Any]:
    beta1_power, beta2_power, rate, beta1, beta2, epsilon, nesterov = settings
    rate = rate * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    m = (grad - m) * (1 - beta1) + m
    v = (grad * grad - v) * (1 - beta2) + v
    return var - (grad * (1 - beta1) + m * beta1 if nesterov else m) * rate / (np.sqrt(v) + epsilon), m, v
