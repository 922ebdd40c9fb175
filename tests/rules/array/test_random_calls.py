"""Gradients, batching and shape rules of the array ops, on more kinds of call than their samples hold."""

import itertools

import numpy as np
import pytest

import opwright as ow
from opwright.core import shapes
from opwright.core.inference import Spec, infer
from opwright.core.tracers import flatten, unflatten
from opwright.dispatch.attrs import check_attrs, with_defaults
from opwright_ops import raw
from tests.kernels.array.random_calls import OPS, Calls

WITHOUT_GRADIENT = {"Where", "UniqueWithCounts", "UniqueWithCountsV2", "LowerBound", "UpperBound", "UnravelIndex"}
SHAPED_BY_VALUES = {"Where", "UniqueWithCounts", "UniqueWithCountsV2", "ListDiff", "DynamicPartition", "DynamicStitch"}
COUNT = 12


def valid_calls(name, dtype="float64"):
    function, calls, found = getattr(raw, name), Calls(0, dtype), 0
    while found < COUNT:
        call = getattr(calls, name)()
        try:
            result = function(**call)
        except ow.OpError:
            continue
        found += 1
        yield function, call, flatten(function.op.split(result))


def as_function_of(function, call, keys):
    return lambda *values: flatten(function.op.split(function(**call | dict(zip(keys, values, strict=True)))))


def real_inputs(call):
    return [key for key, value in call.items() if any(np.asarray(x).dtype == "float64" for x in flatten([value]))]


@pytest.mark.parametrize("name", sorted({*OPS} - WITHOUT_GRADIENT - {"ListDiff"}))
def test_gradient_matches_finite_differences(name):
    for function, call, _ in valid_calls(name):
        keys = real_inputs(call)
        ow.check_gradients(as_function_of(function, call, keys), *(call[key] for key in keys), order=1)


@pytest.mark.parametrize("name", sorted({*OPS} - SHAPED_BY_VALUES - {"UnravelIndex"}))
def test_vmap_matches_a_loop(name):
    for function, call, outputs in valid_calls(name):
        keys = real_inputs(call)
        others = [[2 * x for x in call[key]] if type(call[key]) is list else 2 * call[key] for key in keys]
        batches = [
            list(map(np.stack, zip(call[key], other, strict=True)))
            if type(other) is list
            else np.stack([call[key], other])
            for key, other in zip(keys, others, strict=True)
        ]
        one = as_function_of(function, call, keys)
        for batch, *examples in zip(ow.vmap(one)(*batches), outputs, one(*others), strict=True):
            np.testing.assert_array_equal(batch, np.stack(examples), strict=True)


def partly_known(value, rng):
    if rng.random() < 0.6:
        return Spec.of(value)
    if rng.random() < 0.2:
        return Spec(value.dtype)
    if value.dtype.kind == "i" and rng.random() < 0.5:
        return Spec(value.dtype, value.shape, np.where(rng.random(value.shape) < 0.5, None, value.astype(object)))
    return Spec(value.dtype, tuple(None if rng.random() < 0.4 else size for size in value.shape))


@pytest.mark.parametrize("name", OPS)
def test_shape_rule_claims_nothing_false(name):
    rng = np.random.default_rng(0)
    for function, call, outputs in valid_calls(name):
        op = function.op
        inputs = [call[argument.keyword] for argument in op.inputs]
        attrs = with_defaults(op, {attr.keyword: call[attr.keyword] for attr in op.parameters if attr.keyword in call})
        check_attrs(op, attrs, inputs)
        if name not in SHAPED_BY_VALUES:
            specs = infer(op, unflatten(map(Spec.of, flatten(inputs)), inputs), attrs)
            assert [spec.shape for spec in flatten(specs)] == [output.shape for output in outputs]
        for _ in range(10):
            specs = infer(op, unflatten((partly_known(x, rng) for x in flatten(inputs)), inputs), attrs)
            for spec, output in zip(flatten(specs), outputs, strict=True):
                assert shapes.compatible(spec.shape, output.shape)


def floats(*shape):
    return Spec(np.dtype("float32"), shape)


def ints(value):
    value = np.array(value, object)
    return Spec(np.dtype("int32"), value.shape, value)


UNRANKED = Spec(np.dtype("float32"))


@pytest.mark.parametrize(
    ("name", "inputs", "attrs", "expected"),
    [
        ("Reshape", [floats(None, 4, 5), ints([None, 20])], {}, (None, 20)),
        ("Reshape", [UNRANKED, ints([-1, 3])], {}, (None, 3)),
        ("Reshape", [floats(6, 2), ints([None, 3])], {}, (4, 3)),
        ("StridedSlice", [floats(None, 9, 4), ints([0, 1]), ints([None, 7]), ints([1, 2])], {}, (None, 3, 4)),
        ("StridedSlice", [floats(5, 9), ints([None]), ints([None]), ints([1])], {"shrink_axis_mask": 1}, (9,)),
        ("Slice", [floats(None, 9), ints([None, 2]), ints([3, -1])], {}, (3, 7)),
        ("Slice", [floats(4, 9), ints([None, 2]), ints([None, None])], {}, (None, None)),
        ("ConcatV2", [[floats(None, 2), floats(3, 5)], ints(-1)], {}, (3, 7)),
        ("ConcatV2", [[UNRANKED, floats(3, 5)], ints(1)], {}, (3, None)),
        ("ConcatV2", [[floats(2, 5), floats(3, 5)], ints(None)], {}, (None, None)),
        ("SplitV", [floats(None, 9), ints([None, 4]), ints(1)], {"num_split": 2}, (None, 4)),
        ("Pad", [floats(None, 9, 2), ints([[0, 0], [1, 2], [None, 0]])], {}, (None, 12, None)),
        ("Tile", [floats(None, 9), ints([None, 2])], {}, (None, 18)),
        ("Fill", [ints([None, 3]), floats()], {}, (None, 3)),
        ("Transpose", [floats(None, 9), ints([1, 0])], {}, (9, None)),
        ("Transpose", [UNRANKED, ints([1, 0])], {}, (None, None)),
        ("Squeeze", [floats(None, None, 3)], {"axis": (1,)}, (None, 3)),
        ("GatherV2", [floats(None, 9), ints([0, 1]), ints(0)], {}, (2, 9)),
        ("OneHot", [Spec(np.dtype("int32"), (None,)), ints(7), floats(), floats()], {}, (None, 7)),
        ("MatrixDiagPart", [floats(2, None, 3)], {}, (2, None)),
        ("SpaceToBatchND", [floats(None, None, 3), ints([2]), ints([[0, None]])], {}, (None, None, 3)),
        ("EnsureShape", [floats(None, 3)], {"shape": (2, None)}, (2, 3)),
    ],
)
def test_shape_rule_keeps_what_is_known(name, inputs, attrs, expected):
    op = getattr(raw, name).op
    assert flatten(infer(op, tuple(inputs), with_defaults(op, attrs)))[-1].shape == expected


@pytest.mark.parametrize("name", ["Gather", "GatherV2", "GatherNd"])
@pytest.mark.parametrize("mapped", [["indices"], ["params", "indices"]])
def test_vmap_over_indices_matches_a_loop(name, mapped):
    for function, call, _ in valid_calls(name):
        batches = [np.stack([call[key], call[key] // 2]) for key in mapped]
        one = as_function_of(function, call, mapped)
        expected = np.stack([one(*example)[0] for example in zip(*batches, strict=True)])
        np.testing.assert_array_equal(ow.vmap(one)(*batches)[0], expected, strict=True)


class Fed:
    """A graph with a placeholder for each array, of which it knows only what `shape_of` lets it."""

    def __init__(self, shape_of):
        self.root, self.feeds, self.shape_of = ow.Scope(), {}, shape_of

    def input(self, value):
        if type(value) is list:
            return list(map(self.input, value))
        tensor = self.root.placeholder(value.dtype, self.shape_of(value))
        self.feeds[tensor.name] = value
        return tensor

    def run(self, tensors):
        return self.root.graph.run([tensor.name for tensor in flatten(tensors)], self.feeds)


# Without ranks, these cannot tell which axes to move.
NEED_RANKS = {"GatherV2", "TensorScatterUpdate"}
# This axis decides how the gradient is laid out.
NEED_CONSTANTS = {("GatherV2", "axis")}


@pytest.mark.parametrize("ranked", [True, False])
@pytest.mark.parametrize("name", sorted({*OPS} - WITHOUT_GRADIENT - {"ListDiff"}))
def test_gradient_in_a_graph_that_knows_no_sizes(name, ranked):
    for function, call, outputs in itertools.islice(valid_calls(name), 4):
        keys, graph = real_inputs(call), Fed(lambda x: [None] * x.ndim if ranked or name in NEED_RANKS else None)
        inputs = [a.keyword for a in function.op.inputs if (name, a.keyword) not in NEED_CONSTANTS]
        symbolic = call | {key: graph.input(call[key]) for key in inputs}
        _, pullback = ow.vjp(as_function_of(function, symbolic, keys), *(symbolic[key] for key in keys))
        actual = graph.run(pullback(graph.input(outputs)))
        expected = ow.vjp(as_function_of(function, call, keys), *(call[key] for key in keys))[1](outputs)
        for found, wanted in zip(actual, flatten(expected), strict=True):
            np.testing.assert_allclose(found, wanted, strict=True)


@pytest.mark.parametrize("name", sorted({*OPS} - SHAPED_BY_VALUES - {"UnravelIndex", "LowerBound", "UpperBound"}))
def test_vmap_over_a_batch_of_unknown_size(name):
    for function, call, outputs in itertools.islice(valid_calls(name), 4):
        keys, graph = real_inputs(call), Fed(lambda x: [None, *x.shape[1:]])
        values = [call[key] for key in keys]
        batches = unflatten((graph.input(np.stack([x] * 3)) for x in flatten(values)), values)
        results = graph.run(ow.vmap(as_function_of(function, call, keys))(*batches))
        for batch, output in zip(results, outputs, strict=True):
            np.testing.assert_array_equal(batch, np.stack([output] * 3), strict=True)


def test_an_op_that_must_be_looped_says_so_when_the_batch_size_is_unknown():
    with pytest.raises(ow.TracerError, match="InvertPermutation has no batching rule"):
        ow.vmap(raw.InvertPermutation)(ow.Scope().placeholder("int32", [None, 3]))


def test_the_gradient_of_unique_goes_to_first_appearances():
    gradient = ow.grad(lambda x: raw.Sum(raw.Unique(x).y * np.array([1.0, 2.0]), 0))(np.array([7.0, 3.0, 7.0]))
    assert gradient.tolist() == [1, 2, 0]
