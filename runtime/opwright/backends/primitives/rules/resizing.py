"""Resizing images, with the same pixels and weights as the kernels."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from opwright.backends.primitives import build
from opwright.backends.primitives.compositions import append_axes, fill, get_constant, move_axis
from opwright.backends.primitives.program import IrreducibleError, Value
from opwright.backends.primitives.reduction import reduces
from opwright.core.dtypes import Array
from opwright.kernels.image import resizing
from opwright_ops import raw


def _take(x: Value, axis: int, indices: Array) -> Value:
    return move_axis(build.gather(move_axis(x, axis, 0), [build.constant(indices, build.INDEX)]), 0, axis)


def _align(vector: Array, x: Value, axis: int) -> Value:
    return append_axes(build.constant(vector), x.ndim - axis)


def _sum_weighted(x: Value, axis: int, indices: Array, weights: Array) -> Value:
    def weigh(places: Array, factors: Array) -> Value:
        term = build.ufunc(np.multiply, _take(x, axis, places), _align(factors.astype(x.dtype), x, axis))
        # A pixel that is NaN or infinite must not spread through a weight of zero.
        return term if factors.all() else build.select(_align(factors != 0, x, axis), term, 0)

    return functools.reduce(functools.partial(build.ufunc, np.add), map(weigh, indices, weights))


def _interpolate(x: Value, axis: int, indices: Array, weights: Array) -> Value:
    start, end = (_take(x, axis, places) for places in indices)
    step = build.ufunc(np.multiply, build.ufunc(np.subtract, end, start), _align(weights[1], x, axis))
    return build.ufunc(np.add, start, step)


def _lay_out(old: Any, new: Any, align_corners: bool, half_pixel_centers: bool = False) -> dict[int, resizing.Axis]:
    if not all([*old, *new]):
        raise IrreducibleError("the arrays are empty")
    return {axis: resizing.Axis(old[axis], new[axis], align_corners, half_pixel_centers) for axis in (2, 1)}


def _resize(method: resizing.Method, result: Any, images: Value, size: Value, **grid: bool) -> Value:
    get_constant(size)
    images = build.cast(images, result.dtype)
    if images.shape == result.shape and method is not resizing.nearest:
        return images
    for place, axis in _lay_out(images.shape, result.shape, **grid).items():
        indices, weights = method(axis)
        if method is resizing.nearest:
            images = _take(images, place, indices[0])
        else:
            images = (_interpolate if method is resizing.linear else _sum_weighted)(images, place, indices, weights)
    return images


def _resize_back(method: resizing.Method, result: Any, grads: Value, original: Value, **grid: bool) -> Value:
    if None in result.shape:
        raise IrreducibleError("a size depends on the data")
    for place, axis in _lay_out(result.shape, grads.shape, **grid).items():
        indices, weights = method(axis)
        taps, targets = np.nonzero(weights)
        shares = _sum_weighted(move_axis(grads, place, 0), 0, targets[None], weights[taps, targets][None])
        zeros = fill((axis.old, *shares.shape[1:]), 0, grads.dtype)
        sources = build.constant(indices[taps, targets], build.INDEX)
        grads = move_axis(build.scatter(np.add, zeros, shares, [sources]), 0, place)
    return grads


for _method, _forward, _backward in [
    (resizing.nearest, raw.ResizeNearestNeighbor, raw.ResizeNearestNeighborGrad),
    (resizing.linear, raw.ResizeBilinear, raw.ResizeBilinearGrad),
    (resizing.cubic, raw.ResizeBicubic, raw.ResizeBicubicGrad),
]:
    reduces(_forward)(functools.partial(_resize, _method))
    reduces(_backward)(functools.partial(_resize_back, _method))
reduces(raw.ResizeArea)(functools.partial(_resize, resizing.area))
