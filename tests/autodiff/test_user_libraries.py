"""What the transforms do for the standard ops, they do for a user's ops that have the same traits or registrations."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.core.tracers import flatten
from opwright.dispatch.execution import watch_calls
from tests.generator.conftest import project  # noqa: F401

DEFINITIONS = """
ops:
  Magnitude: &unary
    summary: Takes the absolute value.
    inputs: {x: float64}
    outputs: {y: float64}
    traits: [elementwise, absolute_value]
    kernel: np.abs(x)
    derivative: {x: Sign(x)}
  Bowl:
    <<: *unary
    traits: [elementwise, even]
    kernel: np.cosh(x)
    derivative: {x: Sinh(x)}
  Raise:
    summary: Raises to a power.
    inputs: {x: float64, n: float64}
    outputs: {y: float64}
    traits: [elementwise, power]
    kernel: x ** n
    derivative: {x: "n * Raise(x, n - 1)", n: none}
  Mirror:
    summary: Reverses a vector.
    inputs: {x: float64}
    outputs: {y: float64}
    traits: [linear]
    shape: shape(x)
    kernel: x[::-1]
    gradient: {x: Mirror(grad)}
  Bounded:
    summary: Has a gradient that is linear only for small cotangents.
    inputs: {x: float64}
    outputs: {y: float64}
    shape: shape(x)
    kernel: 2 * x
    gradient: {x: "2 * Minimum(grad, 100)"}
  Peek:
    summary: Reads a variable.
    inputs: {handle: resource}
    outputs: {value: float64}
    traits: [stateful, reads_state, reads_value]
    shape: shape(contents(handle))
    kernel: handle.read(np.dtype(float))
    gradient: {handle: grad}
  Put: &write
    summary: Changes a variable.
    inputs: {handle: resource, value: float64}
    traits: [stateful, overwrites]
    kernel: handle.assign(value, False)
  Bump:
    <<: *write
    traits: [stateful, accumulates]
    kernel: handle.accumulate(np.add, value)
  Pick:
    summary: Takes one item of a tensor list.
    inputs: {items: variant, at: int32}
    outputs: {item: float64}
    kernel: none
    gradient: none
"""


@pytest.fixture
def lib(project):  # noqa: F811
    return project.build(DEFINITIONS)


@pytest.mark.parametrize("inner", [ow.grad, lambda f: lambda x: ow.jvp(f, (x,), (1.0,))[1]])
def test_an_even_function_of_an_absolute_value_has_its_curvature_at_zero(lib, inner):
    assert ow.grad(inner(lambda x: lib.bowl(lib.magnitude(x))))(0.0) == 1
    assert ow.grad(inner(lambda x: lib.raw.Raise(lib.magnitude(x), 2.0)))(0.0) == 2
    assert ow.grad(inner(lambda x: lib.raw.Raise(lib.magnitude(x), 3.0)))(-1.0) == 6


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_slices_of_repeated_reads_and_linear_calls_are_added_up_once(lib, is_mirrored):
    variable, large, read = ow.Variable(np.zeros(8192)), [], lib.mirror if is_mirrored else lambda x: x
    with ow.GradientTape() as tape:
        total = sum(i * read(lib.peek(variable))[i] for i in range(50))
    with watch_calls(lambda op, _, result: large.extend(op for y in flatten(op.split(result)) if y.size == 8192)):
        gradient = tape.gradient(total, variable)
    np.testing.assert_array_equal(read(gradient), np.pad(np.arange(50), (0, 8142)))
    assert len(large) <= 2


def test_a_checkpoint_replays_a_read_wherever_it_is_repeated(lib):
    variable = ow.Variable(3.0)
    value, pullback = ow.vjp(ow.checkpoint(lambda x: x * lib.peek(variable) * lib.peek(variable)), 1.0)
    variable.assign(5.0)
    assert (value, *pullback(1.0)) == (9, 9)


def test_vmap_allows_several_writes_of_one_kind(lib):
    variable, x = ow.Variable(0.0), np.array([1.0, 2.0])
    ow.vmap(lambda x: (lib.bump(variable, x), variable.assign_add(x), x)[2])(x)
    assert float(variable) == 6
    ow.vmap(lambda x: (lib.put(variable, x), lib.put(variable, -x), x)[2])(x)
    assert float(variable) == -2
    with pytest.raises(ow.TracerError, match="Bump after Put"):
        ow.vmap(lambda x: (lib.put(variable, x), lib.bump(variable, x), x)[2])(x)


def test_forward_mode_takes_a_trusted_library_at_its_word(lib, monkeypatch):
    monkeypatch.setattr("opwright.autodiff.op_rules._trusted_packages", {"opwright_ops"})
    with pytest.raises(ow.OpValueError, match="linear in its cotangent"):
        ow.jvp(lib.bounded, (1.0,), (3.0,))
    ow.trust_gradient_rules("my_ops")
    assert ow.jvp(lib.bounded, (1.0,), (3.0,)) == (2, 6)


def test_a_registered_batching_rule_gets_one_list_of_batches(lib):
    x, sizes = np.arange(24.0).reshape(4, 3, 2), []
    ow.register_kernel(lib.pick)(lambda items, at: ops.tensor_list_get_item(items, at, -1, np.float64))

    @ow.register_batching(lib.pick, shared=["at"])
    def pick_for_all(size, items, at):
        sizes.append(size)
        return lib.pick(items, at)

    def pick(rows, at):
        return lib.pick(ops.tensor_list_from_tensor(rows, [2]), at)

    np.testing.assert_array_equal(ow.vmap(pick, (0, None))(x, 1), x[:, 1])
    np.testing.assert_array_equal(ow.vmap(pick)(x, np.int32([0, 1, 2, 0])), x[range(4), [0, 1, 2, 0]])
    assert sizes == [4]


def test_a_batching_rule_that_cannot_be_used_is_refused(lib):
    with pytest.raises(ow.OpValueError, match="`shared` names `index`, but the inputs of Pick are items, at"):
        ow.register_batching(lib.pick, shared=["index"])
    with pytest.raises(ow.OpValueError, match="Peek is stateful"):
        ow.register_batching(lib.peek)
