"""The passes for loaded models: what each leaves of a graph, and that the values stay."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.backends.numpy import compiler
from opwright.backends.numpy.model_compiler import ModelProgram
from opwright.graph import passes
from opwright.graph.ir import every_function, spec_of
from opwright.graph.passes import models
from opwright.graph.shortcuts import shortcut
from opwright.graph.tracing import trace


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


IMAGE, FILTER, VECTOR = normal(2, 8, 9, 3), normal(3, 3, 3, 4), normal(4)
ONES = [1, 1, 1, 1]


def conv(x, filter=FILTER, padding="SAME"):
    return ops.conv2d(x, filter, ONES, padding)


def norm(x, variance=VECTOR**2):
    return ops.fused_batch_norm_v3(x, VECTOR + 2, VECTOR, -VECTOR, variance, is_training=False)


def op_names(function):
    return " ".join(n.op.name for each in every_function([function]) for n in each.nodes if n.op.name != "Const")


def after(apply, f, x=IMAGE):
    """The ops that a pass leaves. Alone and among the others, it has to keep the values."""
    function = compiler.copy_and_inline(trace(f, [spec_of(x)]))
    compiler.simplify_fully(function)
    passes.remove_dead_code(function)
    apply(function)
    passes.remove_dead_code(function)
    with np.errstate(all="ignore"):
        expected = f(x)
        for results in (function(x), ModelProgram(trace(f, [spec_of(x)]))(x)):
            for result, value in zip(results, expected if type(expected) is list else [expected], strict=True):
                np.testing.assert_allclose(result, value, rtol=1e-4, atol=1e-4, strict=True)
    return op_names(function)


@pytest.mark.parametrize(
    ("f", "left"),
    [
        (lambda x: norm(ops.bias_add(conv(x), VECTOR))[0], "Conv2D AddV2"),
        (lambda x: (1 - conv(x) * VECTOR) / (VECTOR + 3) - VECTOR, "Conv2D AddV2"),
        (lambda x: ops.depthwise_conv2d_native(x, FILTER, ONES, "SAME") * normal(12), "DepthwiseConv2dNative"),
        (lambda x: ops.reshape(conv(x), [-1, 4]) * VECTOR, "Conv2D Reshape"),
        (lambda x: ops.mat_mul(x[0, 0], normal(4, 3), transpose_b=True) * VECTOR, "StridedSlice MatMul"),
        (lambda x: norm(ops.tanh(conv(x)))[0] * 2, "Conv2D Tanh Mul AddV2"),
        (lambda x: ops.reshape(conv(x), [-1, 2]) * normal(2), "Conv2D Reshape Mul"),
        (lambda x: conv(x) * normal(9, 1), "Conv2D Mul"),
        (lambda x: conv(x, FILTER[..., :1]) * VECTOR, "Conv2D Mul"),
        (lambda x: VECTOR / conv(x), "Conv2D RealDiv"),
        (lambda x: [y := conv(x), y * VECTOR], "Conv2D Mul"),
        (lambda x: conv(x) * np.float32(np.inf), "Conv2D Mul"),
        (lambda x: conv(x) / np.float32(0), "Conv2D RealDiv"),
        (lambda x: conv(x * 1e-30, FILTER * 1e30) * 1e20 * 1e-20, "Mul Conv2D"),
        (lambda x: conv(x * 0, FILTER * 1e30) * 1e20, "Mul Conv2D Mul"),
        (lambda x: norm(conv(x), -np.ones(4, np.float32))[0], "Conv2D FusedBatchNormV3"),
        (lambda x: list(norm(conv(x))[:2]), "Conv2D FusedBatchNormV3"),
    ],
)
def test_fold_scales(f, left):
    assert after(models.fold_scales, f) == left


@pytest.mark.parametrize("slope", [VECTOR * 3, np.abs(VECTOR) / 9, VECTOR * (VECTOR > 0)])
@pytest.mark.parametrize(
    "rectifier",
    [
        lambda y, a: y,
        lambda y, a: ops.relu(y),
        lambda y, a: ops.relu6(y),
        lambda y, a: ops.leaky_relu(y, 0.1),
        lambda y, a: ops.maximum(y * 0.2, y),
        lambda y, a: ops.select(y > 0, y, y * a),
        lambda y, a: ops.relu(y) + -a * ops.relu(-y),
        lambda y, a: ops.relu(y) + a * (y - abs(y)) * 0.5,
        lambda y, a: ops.maximum(y, 0) + a * ops.minimum(0, y),
    ],
)
def test_each_spelling_of_a_rectifier_joins_its_layer(rectifier, slope):
    assert after(models.fuse_layers, lambda x: rectifier(conv(x) + VECTOR, slope)) == "Conv2DLayer"


@pytest.mark.parametrize(
    ("f", "left"),
    [
        (lambda x: ops.relu(ops.depthwise_conv2d_native(x, FILTER, [1, 2, 2, 1], "SAME")), "Conv2DLayer"),
        (lambda x: ops.relu(ops.reshape(conv(x), [-1, 4]) + VECTOR), "Conv2DLayer Reshape"),
        (lambda x: [y := conv(x) + VECTOR, ops.relu(y)], "Conv2DLayer Relu"),
        (lambda x: ops.maximum(conv(x), 1), "Conv2D Maximum"),
        (lambda x: ops.relu(y := conv(x)) * y, "Conv2D Relu Mul"),
        (lambda x: ops.relu(y := conv(x)) + y, "Conv2D Relu AddV2"),
        (lambda x: ops.select((y := conv(x)) > 1, y, -y), "Conv2D Greater Neg Select"),
        (lambda x: (y := conv(x)) + y, "Conv2D AddV2"),
    ],
)
def test_fuse_layers(f, left):
    assert after(models.fuse_layers, f) == left


def atrous(x, block, paddings, crops, convolve):
    return ops.batch_to_space_nd(convolve(ops.space_to_batch_nd(x, block, paddings)), block, crops)


def valid(x):
    return conv(x, padding="VALID")


def along_time(x):
    return ops.squeeze(conv(ops.expand_dims(x, 1), FILTER[:1], "VALID"), [1])


@pytest.mark.parametrize(
    ("f", "x", "left"),
    [
        (lambda x: valid(ops.pad(x, [[0, 0], [1, 2], [0, 3], [0, 0]])), IMAGE, "Conv2D"),
        (lambda x: valid(ops.pad(x, [[1, 0], [1, 2], [0, 3], [0, 0]])), IMAGE, "Pad Conv2D"),
        (lambda x: conv(ops.pad(x, [[0, 0], [1, 2], [0, 3], [0, 0]])), IMAGE, "Pad Conv2D"),
        (lambda x: atrous(x, [2, 3], [[2, 2], [3, 6]], [[0, 0], [0, 3]], valid), IMAGE, "Conv2D"),
        (
            lambda x: atrous(x, [2, 3], [[0, 0], [0, 0]], [[1, 0], [0, 0]], valid),
            IMAGE,
            "SpaceToBatchND Conv2D BatchToSpaceND",
        ),
        (
            lambda x: atrous(ops.pad(x, [[0, 0], [4, 0], [0, 0]]), [2], [[0, 1]], [[0, 1]], along_time),
            IMAGE[0],
            "ExpandDims Conv2D Reshape",
        ),
    ],
)
def test_absorb_borders(f, x, left):
    assert after(models.absorb_borders, f, x) == left


def test_transposes_sink_until_they_cancel():
    def f(x):
        first = ops.transpose(x, [0, 3, 1, 2])
        y = ops.relu(first * normal(3, 1, 1)) + first
        return ops.transpose(ops.pad(y, [[0, 0], [0, 0], [1, 2], [3, 4]]), [0, 2, 3, 1])

    assert after(models.sink_transposes, f) == "Mul Relu AddV2 Pad"
    unlike = after(models.sink_transposes, lambda x: x.transpose(1, 0, 2) + x.transpose(0, 2, 1), normal(3, 3, 3))
    assert unlike == "Transpose Transpose AddV2"


def test_gates_share_a_sigmoid():
    def cell(x):
        i, j, f, o = ops.split(1, x, 4)
        return (ops.sigmoid(f + 1) + ops.sigmoid(i) * ops.tanh(j)) * ops.sigmoid(o)

    assert after(models.merge_gates, cell, normal(2, 12)) == "Split AddV2 Sigmoid Split Tanh Mul AddV2 Mul"


@pytest.mark.parametrize("axis", [0, -1])
def test_gates_that_are_only_factors_share_a_tanh(axis):
    def cell(x):
        i, j, f, o = ops.split(axis, x, 4)
        return (ops.sigmoid(f + 1) * 3 + ops.sigmoid(i) * ops.tanh(j)) * ops.sigmoid(o)

    assert after(models.merge_gates, cell, normal(8, 12) * 9) == "AddV2 Mul Tanh Mul AddV2 Split Mul Mul AddV2 Mul"


def test_weights_that_were_shared_stay_shared():
    weights = normal(64, 64)
    weights.setflags(write=False)
    function = trace(lambda x: ops.mat_mul(ops.mat_mul(x, weights) * 2, weights) * 2, [spec_of(weights)])
    models.fold_scales(function)
    first, second = (node.inputs[1].constant for node in function.nodes if node.op.name == "MatMul")
    assert first is second is not weights


def test_only_small_constants_are_spread():
    assert after(models.spread_constants, lambda x: ops.bias_add(x, VECTOR), normal(2, 4)) == "AddV2"
    assert after(models.spread_constants, lambda x: ops.bias_add(x, VECTOR), normal(2000, 4)) == "BiasAdd"


def test_item_shapes_are_inferred_through_loops():
    def doubled(x, extra=None):
        items = ops.tensor_list_from_tensor(x, -1)
        items = items if extra is None else ops.tensor_list_push_back(items, extra)

        def step(state):
            at, results = state
            item = ops.tensor_list_get_item(items, at, -1, "float32")
            return at + 1, ops.tensor_list_set_item(results, at, item * 2)

        start = np.int32(0), ops.tensor_list_reserve(-1, ops.shape(x)[0], "float32")
        return ops.tensor_list_stack(ow.while_loop(lambda state: state[0] < 3, step, start)[1], -1, "float32", 3)

    x = normal(3, 5)
    for f, shape in ((doubled, (3, 5)), (lambda x: doubled(x, VECTOR), None)):
        function = compiler.copy_and_inline(trace(f, [spec_of(x)]))
        assert function.outputs[0].shape is None
        models.infer_item_shapes(function)
        assert function.outputs[0].shape == shape
        np.testing.assert_array_equal(function(x)[0], x * 2)


def test_only_variables_that_are_never_written_are_frozen():
    weight, total = ow.Variable(np.float32(2)), ow.Variable(np.float32(0))

    def f(x):
        def step(at):
            total.assign_add(weight * x)
            return at + 1

        ow.while_loop(lambda at: at < 3, step, 0)
        return total * weight

    x = np.ones((), np.float32)
    traced = trace(f, [spec_of(x)])
    function = compiler.copy_and_inline(traced)
    assert op_names(function).count("ReadVariableOp") == 3
    assert list(models.freeze_variables(function).values()) == [2]
    assert op_names(function).count("ReadVariableOp") == 1
    program = ModelProgram(traced)
    assert [program(x, *traced.captured)[0] for _ in range(2)] == [12, 24]
    weight.assign_add(1)
    assert program(x, *traced.captured)[0] == 63
    weight.assign(1)
    assert program(x, *traced.captured)[0] == 24


def test_a_write_to_a_variable_that_is_passed_in_may_be_to_any():
    weight = ow.Variable(np.float32(2))

    def f(handle):
        ops.assign_variable_op(handle, np.float32(5))
        return weight * 1

    assert models.freeze_variables(trace(f, [spec_of(weight.handle)])) == {}


def test_a_model_reports_no_floating_point_fault():
    x = np.float32([-1000, 1000])
    program = ModelProgram(trace(lambda x: [ops.sigmoid(x), x * 1e38], [spec_of(x)]))
    with np.errstate(all="raise"):
        np.testing.assert_array_equal(program(x), [[0, 1], [-np.inf, np.inf]])


def test_a_shortcut_is_asked_once_and_called_each_time(monkeypatch):
    monkeypatch.setattr("opwright.graph.shortcuts._rules", {})
    asked = []

    @shortcut(ops.reverse_v2)
    def flip(node):
        asked.append(node)
        return np.flip, node.inputs[0], tuple(node.inputs[1].constant)

    f = ow.jit(lambda x: ops.reverse_v2(x, [0]))
    assert [f(np.arange(3) + start).tolist() for start in (0, 1)] == [[2, 1, 0], [3, 2, 1]]
    assert len(asked) == 1
    assert "decoded" in f.source(np.arange(3))


@pytest.mark.parametrize("fault", [0, np.inf])
@pytest.mark.parametrize(
    ("image", "filter", "stride"),
    [
        ((2, 30, 101, 4), (3, 9, 4, 2), 1),  # in bands
        ((1, 1, 9001, 1), (1, 64, 1, 1), 2),
        ((1, 7, 7, 130), (3, 3, 130, 161), 1),  # by columns
        ((3, 33, 31, 20), (3, 3, 20, 24), 1),  # in even slabs
        ((1, 65, 63, 64), (1, 1, 64, 48), 1),
    ],
)
def test_large_layers_match_a_sum_over_taps(image, filter, stride, fault):
    x, weights, bias = normal(*image), normal(*filter), normal(filter[-1])
    x[0, 0, 5, 0] = fault
    windows = np.lib.stride_tricks.sliding_window_view(x, filter[:2], (1, 2))[:, :, ::stride]
    expected = np.maximum(np.einsum("nyxcij,ijco->nyxo", windows, weights) + bias, 0)
    result = ops.conv2d_layer(x, weights, bias, bias, [1, 1, stride, 1], "VALID", activation="Relu")
    np.testing.assert_allclose(result, expected, rtol=1e-3, atol=1e-3)


def test_a_model_that_has_run_follows_later_registrations(borrowed, tmp_path):
    ow.save(lambda x: ops.softsign(x), tmp_path / "model.pb", np.ones(1))
    model = ow.load(tmp_path / "model.pb")
    assert model.run("output", {"x": [1.0]}) == 0.5
    ow.register_kernel(borrowed(ops.softsign))(lambda x: x + 7)
    assert model.run("output", {"x": [1.0]}) == 8
