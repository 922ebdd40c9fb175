"""Checking derivatives against finite differences."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwright.autodiff.transforms import jvp, vjp
from opwright.core import trees
from opwright.core.dtypes import Array, is_inexact, limits
from opwright.core.errors import GradientMismatchError, OpValueError
from opwright.dispatch.conversion import as_operand
from opwright.system.interrupts import in_own_context

Flat: TypeAlias = Callable[..., list[Any]]
"""A function from real or complex arrays to a list of them."""

_MOST_ELEMENTS_PROBED = 24


def check_gradients(
    function: Callable[..., Any],
    *args: Any,
    order: int = 2,
    modes: Sequence[str] = ("reverse", "forward"),
    tolerance: float | None = None,
    step: float | None = None,
    seed: int = 0,
) -> None:
    """Check a function's derivatives against central finite differences, in random directions.

    Args:
        function: A function of arrays. Its arguments and results may be nested, and real or complex; the others are
            left alone.
        *args: The point at which to check. The defaults follow the least precise dtype, so float64 gives the sharpest
            check.
        order: The highest order of derivative to check.
        modes: `"reverse"`, `"forward"` or both. Higher orders are checked in every combination of them.
        tolerance: The relative error that is allowed.
        step: The step of the finite differences.
        seed: Chooses the directions.

    Raises:
        GradientMismatchError: If a derivative disagrees. The message names the mode, the order and the worst element.
    """
    if order < 1 or not modes or not set(modes) <= {"reverse", "forward"}:
        raise OpValueError('check_gradients needs order >= 1, and modes from "reverse" and "forward"')
    leaves, structure = trees.flatten(args)
    places = [place for place, leaf in enumerate(leaves) if _is_continuous(leaf)]
    if not places:
        raise OpValueError("check_gradients needs a real or complex argument; pass a float, such as 2.0 for 2")

    def flat(*values: Any) -> list[Any]:
        given = dict(zip(places, values, strict=True))
        result = function(*trees.unflatten(structure, (given.get(place, leaf) for place, leaf in enumerate(leaves))))
        return [as_operand(output) for output in trees.flatten(result)[0] if _is_continuous(output)]

    point = [np.array(leaves[place]) for place in places]
    outputs = flat(*point)
    if not outputs:
        raise OpValueError("check_gradients needs a function with a real or complex result")
    precision = max(float(limits(value.dtype).eps) for value in (*point, *outputs))
    checker = _Checker(
        modes, step or precision ** (1 / 3), tolerance or min(0.3, 10 * precision**0.45), precision, seed
    )
    checker.check(flat, point, [f"input {place}" for place in places], order, ())


def _is_continuous(value: Any) -> bool:
    dtype = np.dtype(type(value)) if isinstance(value, (float, complex)) else getattr(value, "dtype", None)
    return dtype is not None and is_inexact(dtype)


def _as_complex128(value: Any) -> Array:
    return np.asarray(value).astype(np.complex128)


def _inner_product(first: Sequence[Any], second: Sequence[Any]) -> float:
    """The real inner product, under which a pullback is the adjoint of the derivative."""
    return sum(float(np.vdot(_as_complex128(a), _as_complex128(b)).real) for a, b in zip(first, second, strict=True))


class _Checker:
    def __init__(self, modes: Sequence[str], step: float, tolerance: float, precision: float, seed: int) -> None:
        self._modes, self._step, self._tolerance, self._precision = modes, step, tolerance, precision
        self._random = np.random.default_rng(seed)

    def check(self, function: Flat, point: list[Any], names: list[str], order: int, earlier: tuple[str, ...]) -> None:
        outputs = function(*point)
        for mode in self._modes:
            title = f"{' over '.join((mode, *earlier))} mode, order {len(earlier) + 1}"
            if mode == "reverse":
                extra = [self._draw_like(output) for output in outputs]
                self._check_reverse(function, point, names, outputs, extra, title, thorough=not earlier)
            else:
                extra = [self._draw_like(value) for value in point]
                self._check_forward(function, point, outputs, extra, title)
            if order > 1:
                # A derivative is checked as a function of its seed too, which tests the rules of the rules.
                more = [f"{'cotangent' if mode == 'reverse' else 'tangent'} {index}" for index in range(len(extra))]
                derivative = _make_derivative(function, mode, len(point))
                self.check(derivative, point + extra, names + more, order - 1, (mode, *earlier))

    def _draw_like(self, value: Any) -> Array:
        """Random elements, none near zero, so that every element of a result counts."""
        phase = self._random.uniform(0, 2 * np.pi, value.shape)
        direction = np.exp(1j * phase) if value.dtype.kind == "c" else np.sign(np.cos(phase))
        return np.asarray(direction * self._random.uniform(0.5, 1, value.shape)).astype(value.dtype)

    def _differentiate_numerically(self, function: Flat, point: list[Any], direction: list[Any]) -> list[Array]:
        """Central differences at two step sizes, combined to cancel their leading error."""

        def central(step: float) -> list[Array]:
            ahead, behind = (
                function(*(np.asarray(x + h * d).astype(x.dtype) for x, d in zip(point, direction, strict=True)))
                for h in (step, -step)
            )
            return [(_as_complex128(a) - _as_complex128(b)) / (2 * step) for a, b in zip(ahead, behind, strict=True)]

        return [
            (4 * fine - coarse) / 3 for fine, coarse in zip(central(self._step / 2), central(self._step), strict=True)
        ]

    @in_own_context
    def _scale_error(self, actual: Any, expected: Any, scale: float, magnitude: float) -> Array:
        """The error as a multiple of what rounding and the tolerance allow."""
        allowed = self._tolerance * (np.abs(expected) + scale / 10) + 8 * self._precision * magnitude / self._step
        with np.errstate(all="ignore"):
            excess = np.where(actual == expected, 0, np.abs(actual - expected) / allowed)
        return np.nan_to_num(excess, nan=np.inf, posinf=np.inf)

    def _check_forward(
        self, function: Flat, point: list[Any], outputs: list[Any], tangents: list[Any], title: str
    ) -> None:
        found = jvp(function, point, tangents)[1]
        for index, expected in enumerate(self._differentiate_numerically(function, point, tangents)):
            actual = _as_complex128(found[index])
            magnitude = max(float(np.abs(_as_complex128(value)).max(initial=0)) for value in (outputs[index], *point))
            excess = self._scale_error(actual, expected, float(np.abs(expected).max(initial=0)), magnitude)
            if excess.max(initial=0) > 1:
                at = tuple(map(int, np.unravel_index(excess.argmax(), excess.shape)))
                raise _make_error(title, f"the tangent of output {index} at {list(at)}", actual[at], expected[at])

    def _check_reverse(
        self,
        function: Flat,
        point: list[Any],
        names: list[str],
        outputs: list[Any],
        seeds: list[Any],
        title: str,
        thorough: bool,
    ) -> None:
        gradients = vjp(function, *point)[1](seeds)
        magnitude = float(np.sqrt(_inner_product(outputs, outputs) + _inner_product(point, point)))

        def compare_along(index: int, probe: Array) -> tuple[float, float, float]:
            """The scaled error in one direction of one input, then the two slopes that were compared."""
            direction = [probe if i == index else np.zeros_like(value) for i, value in enumerate(point)]
            slopes = self._differentiate_numerically(function, point, direction)
            actual, expected = _inner_product([gradients[index]], [probe]), _inner_product(seeds, slopes)
            excess = self._scale_error(actual, expected, _inner_product(slopes, slopes) ** 0.5, magnitude)
            return float(excess), actual, expected

        for index, gradient in enumerate(gradients):
            overall = compare_along(index, self._draw_like(gradient))
            if overall[0] <= 1 and not (thorough and gradient.size <= _MOST_ELEMENTS_PROBED):
                continue
            by_element = ((*compare_along(index, probe), where) for where, probe in self._unit_probes(gradient))
            worst = max(by_element, default=(0.0, 0.0, 0.0, ""))
            if worst[0] > 1 or overall[0] > 1:
                _, actual, expected, where = worst if worst[0] > 1 else (*overall, "along a random direction")
                raise _make_error(title, f"the gradient of {names[index]} {where}", actual, expected)

    def _unit_probes(self, like: Any) -> Iterator[tuple[str, Array]]:
        for flat_index in self._random.permutation(like.size)[:4096]:
            at = tuple(map(int, np.unravel_index(flat_index, like.shape)))
            for unit, part in ((1, ", real part"), (1j, ", imaginary part")) if like.dtype.kind == "c" else ((1, ""),):
                probe = np.zeros(like.shape, like.dtype)
                probe[at] = unit
                yield f"at {list(at)}{part}", probe


def _make_derivative(function: Flat, mode: str, count: int) -> Flat:
    if mode == "reverse":
        return lambda *values: list(vjp(function, *values[:count])[1](list(values[count:])))
    return lambda *values: list(jvp(function, values[:count], values[count:])[1])


def _make_error(title: str, what: str, actual: complex, expected: complex) -> GradientMismatchError:
    actual, expected = (value.real if value.imag == 0 else value for value in (actual, expected))
    return GradientMismatchError(f"{title}: {what} is {actual:.8g}, but finite differences give {expected:.8g}")
