"""Optimiser steps. Each rule maps the values of a variable and its slots, and a gradient, to their new values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.core.dtypes import Array, widened
from opwright.kernels.variables import VariableHandle

_BLOCK = 2**14  # elements at a time, so that a rule's temporaries stay in cache


def step(rule: Callable[..., Sequence[Any]], handles: Sequence[VariableHandle], grad: Array, *settings: Any) -> None:
    """Apply `rule` to all of the variables at once, or if one does not fit to none."""
    dtype, wide = grad.dtype, widened(grad.dtype)
    numbers = [(s if wide == dtype else s.astype(wide))[()] if type(s) is np.ndarray else s for s in settings]
    locked, targets = [], []
    try:
        for handle in sorted(handles, key=id):  # in one order, so that two steps cannot wait for each other
            handle.lock.acquire()
            locked.append(handle.lock)
            handle.check_shape(grad, handle.read(dtype).shape)
        targets = [handle.writable(dtype) for handle in handles]
        for blocks in _blocks([*targets, grad]):
            results = rule(*(blocks if wide == dtype else [block.astype(wide) for block in blocks]), *numbers)
            for place, result in enumerate(results):
                blocks[place][...] = result
    finally:
        for place, target in enumerate(targets):  # there are none if a check failed
            handles[place].adopt(target)
        for lock in locked:
            lock.release()


def _blocks(arrays: list[Array]) -> list[list[Array]]:
    if arrays[0].size <= _BLOCK:
        return [arrays]
    flat = [array.ravel() for array in arrays]
    return [[array[start : start + _BLOCK] for array in flat] for start in range(0, arrays[0].size, _BLOCK)]


def gradient_descent(var: Array, grad: Array, rate: Any) -> Sequence[Any]:
    return (grad * -rate + var,)


def momentum(var: Array, accum: Array, grad: Array, rate: Any, decay: Any, nesterov: bool) -> Sequence[Any]:
    accum = accum * decay + grad
    return (accum * decay + grad if nesterov else accum) * -rate + var, accum


def keras_momentum(var: Array, accum: Array, grad: Array, rate: Any, decay: Any, nesterov: bool) -> Sequence[Any]:
    descent = grad * rate
    accum = accum * decay - descent
    return (accum * decay - descent if nesterov else accum) + var, accum


def adagrad(var: Array, accum: Array, grad: Array, rate: Any, epsilon: Any, update_slots: bool) -> Sequence[Any]:
    accum = grad * grad + accum if update_slots else accum
    return grad * -rate / (np.sqrt(accum) + epsilon) + var, accum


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
    return (grad * (1 - beta1) + m * beta1 if nesterov else m) * -rate / (np.sqrt(v) + epsilon) + var, m, v
