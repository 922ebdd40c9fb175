"""Random programs of views and writes, run by NumPy and under each transform."""

import numpy as np
import pytest
from hypothesis import event, given
from hypothesis import strategies as st

import opwright as ow
from opwright.arrays import storage


def draw_slice(draw, size):
    ends = st.none() | st.integers(-size - 1, size + 1)
    return slice(draw(ends), draw(ends), draw(st.sampled_from([None, None, 1, 2, -1])))


def draw_key(draw, shape, with_arrays):
    key = []
    for size in shape[: draw(st.integers(0, len(shape)))]:
        kinds = ["slice", "whole", *["int"] * bool(size), *["indices", "mask"] * (with_arrays and bool(size))]
        match draw(st.sampled_from(kinds)):
            case "slice":
                key.append(draw_slice(draw, size))
            case "whole":
                key.append(slice(None))
            case "int":
                key.append(draw(st.integers(-size, size - 1)))
            case "indices":
                key.append(draw(st.lists(st.integers(-size, size - 1), min_size=2, max_size=2)))
            case "mask":
                key.append(np.array(draw(st.lists(st.booleans(), min_size=size, max_size=size))))
    extra = draw(st.sampled_from([(), (), (), (...,), (None,)]))
    return (*key, *extra)


# Each makes a new name from the array `a`. Some are views, some are copies, and some are either.
DERIVED = [
    *("a", "a.T", "a.reshape(-1)", "a.ravel()", "a.flatten()", "a.copy()", "np.copy(a)", "a * 2", "+a", "a.real"),
    *("a.conj()", "np.squeeze(a)", "np.atleast_2d(a)", "np.flip(a)", "a.reshape(a.shape[::-1])", "a.astype(float)"),
    *("a.astype(float, copy=False)", "np.zeros_like(a)", "np.ones_like(a) * 3", "a.sum()", "np.sin(a) * a"),
    *("np.array_split(a, 2)[1]", "np.swapaxes(a, 0, -1)", "np.diagonal(a)", "np.einsum('ij->ji', a)", "list(a)[-1]"),
    *("np.broadcast_to(a, (2, *a.shape))", "a.reshape(-1, order='F')", "np.stack([a, a], -1)", "np.cumsum(a, 0)"),
    *("np.where(a > 0.5, a, 1.0)", "np.concatenate([a, a])", "np.roll(a, 1, 0)", "np.unstack(a, axis=-1)[0]"),
]
# Each writes to `a`. `b` is another array, and `v` a scalar or a value that fits `a[key]`.
WRITES = [
    *["a[key] = v"] * 4,
    *("a[key] += v", "a[key] *= v", "a[key] = 0.25", "a += b.sum()", "a *= a", "a -= b", "a **= 2", "a[...] = b"),
    *("np.add.at(a, key, v)", "np.multiply.at(a, key, v)", "a[a > 0.5] = b.sum()", "a[a > 0.5] *= 0.5"),
    *("np.multiply(a, b.sum(), out=a)", "np.add(a, 1, out=a, where=a > 0.5)", "np.cumsum(a, 0, None, a)"),
    *("np.fill_diagonal(a, b.sum())", "np.copyto(a, b.sum(), where=a < 0.5)", "a.fill(b.sum())", "a.flat[::2] = b * 1"),
    *("np.put(a, [0, -1, 0], b)", "a[np.argmax(a.reshape(len(a), -1).sum(1))] = b.sum()", "a[key] = a[key][::-1]"),
]


def run(steps, x):
    """Run the steps, which have names for the arrays so far, and return every array."""
    arrays = [x, x * 1]
    for code, first, second, key in steps:
        names = {"np": np, "a": arrays[first], "b": arrays[second], "key": key}
        if " v" in code:
            shape = np.broadcast_to(0, np.shape(names["a"]))[key].shape
            names["v"] = np.sum(names["b"]) * (
                0.125 + np.arange(np.prod(shape)).reshape(shape) / 64 if second % 2 else 0.5
            )
        exec(code, names)  # noqa: S102
        arrays[first] = names["a"]
        arrays += [names["new"]] if "new" in names else []
    return arrays


@st.composite
def programs(draw):
    shape = draw(st.sampled_from([(3, 4), (2, 3, 2), (7,), (4, 4), (40,), (9, 5)]))
    x = np.random.default_rng(draw(st.integers(0, 99))).uniform(0, 1, shape)
    x = np.asfortranarray(x) if draw(st.integers(0, 7)) == 7 else x
    steps, arrays = [], [x, x]
    for _ in range(draw(st.integers(3, 14))):
        first, second = (len(arrays) - 1 - draw(st.integers(0, len(arrays) - 1)) for _ in range(2))
        made = st.sampled_from(DERIVED).map("new = {}".format)
        code = draw(st.one_of(st.sampled_from(WRITES), st.sampled_from(WRITES), made, st.just("new = a[key]")))
        step = (code, first, second, draw_key(draw, np.shape(arrays[first]), draw(st.booleans())))
        if np.isscalar(arrays[first]) and code.startswith(("a.", "np.")):  # NumPy would write to a temporary array.
            continue
        if np.isscalar(arrays[first]) and code.startswith("new") and any("_like" in made for made, *_ in steps):
            continue  # An element of a new array is a plain scalar, and NumPy makes plain arrays of that.
        if ".at(" in code and not np.asarray(arrays[first]).flags.writeable:  # NumPy omits its own check here.
            continue
        try:
            with np.errstate(all="raise"):
                result = run([*steps, step], x.copy("K"))
        except (ValueError, IndexError, TypeError, AttributeError, FloatingPointError):
            continue
        if all(np.abs(array).max(initial=0) < 1e4 and np.size(array) < 500 for array in result):
            steps, arrays = [*steps, step], result
    return steps, x


def flattened(arrays):
    return np.concatenate([np.ravel(array.copy()) for array in arrays])


def by_differences(function, x, direction):
    step = 1e-7 * direction
    return (function(np.array(x + step, order=order_of(x))) - function(np.array(x - step, order=order_of(x)))) / 2e-7


def order_of(x):
    return "C" if x.flags.c_contiguous else "F"


def check_jit(function, x, direction):
    ours, theirs = x.copy("K"), x.copy("K")
    np.testing.assert_allclose(ow.jit(function)(ours), function(theirs), rtol=1e-10, atol=1e-10)
    np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-10)


def check_vmap(function, x, direction):
    batch = np.stack([x, 1 - x])
    expected = [function(example.copy()) for example in batch]
    np.testing.assert_allclose(ow.vmap(function)(batch), expected, rtol=1e-10, atol=1e-10)
    np.testing.assert_array_equal(batch[0], x)


def check_derivatives(function, x, direction):
    before, expected = x.copy(), function(x.copy("K"))
    value, tangent = ow.jvp(function, (x,), (direction,))
    np.testing.assert_allclose(value, expected, rtol=1e-10, atol=1e-10)
    np.testing.assert_allclose(tangent, by_differences(function, x, direction), rtol=1e-4, atol=1e-3)
    weights = np.cos(np.arange(expected.size))
    for wrapped in (function, ow.checkpoint(function), ow.jit(function)):
        gradient = ow.grad(lambda x, wrapped=wrapped: wrapped(x) @ weights)(x)
        np.testing.assert_allclose(np.vdot(gradient, direction), tangent @ weights, rtol=1e-8, atol=1e-8)
    np.testing.assert_array_equal(x, before)


def check_tape(function, x, direction):
    with ow.GradientTape() as tape:
        watched = tape.watch(x)
        output = function(watched)
    gradient = tape.gradient(output, watched, unconnected_gradients="zero")
    np.testing.assert_allclose(np.vdot(gradient, direction), by_differences(function, x, direction).sum(), 1e-4, 1e-2)


@pytest.mark.parametrize("defers_writes", [False, True])
@pytest.mark.parametrize("check", [check_jit, check_vmap, check_derivatives, check_tape])
@given(program=programs())
def test_a_program_means_what_it_does_in_numpy(check, defers_writes, program):
    steps, x = program
    direction = np.random.default_rng(0).normal(size=x.shape)
    with pytest.MonkeyPatch.context() as patch:
        if defers_writes:  # as on large arrays
            patch.setattr(storage, "_ELEMENTS_PER_OP", 0)
            patch.setattr(storage, "_LARGE_SHARE", 2)
        try:
            check(lambda x: flattened(run(steps, x)), x, direction)
        except ow.TracerError as error:
            reshapes = any("reshape" in code or "ravel" in code for code, *_ in steps)
            if not (reshapes and "memory order" in str(error)):
                raise
            event("refused")
