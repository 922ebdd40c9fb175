import pickle
import shutil
import threading

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops


def test_the_design_example():
    root = ow.Scope()
    a = root.placeholder("float32", shape=[2, None], name="A")
    y = root.sub_scope("c").constant(np.float32(1), name="y")
    total = ops.add_v2(a, y, name="D")
    assert (y.name, root.sub_scope("c").constant(1, name="y").name) == ("c/y", "c/y_1")
    assert (total.shape, total.dtype) == ((2, None), np.float32)
    [result] = root.graph.run(["D:0"], {"A:0": np.zeros((2, 3), np.float32)})
    np.testing.assert_array_equal(result, np.ones((2, 3), np.float32), strict=True)


def test_names_are_unique():
    root = ow.Scope()
    names = [root.constant(1, name=name).name for name in (None, None, "x", "x_1", "x", "x_1")]
    assert names == ["Const", "Const_1", "x", "x_1", "x_2", "x_1_1"]
    with root.sub_scope("a").sub_scope("b"):
        assert ops.neg(root.graph["x"]).name == "a/b/Neg"


def test_errors_come_at_the_call_that_builds():
    root = ow.Scope()
    x = root.placeholder("float32", [None, 3])
    with pytest.raises(ow.OpValueError, match="MatMul 'm': the inner sizes"):
        ops.mat_mul(x, np.ones((4, 2), np.float32), name="m")
    with pytest.raises(ow.OpValueError, match="do not broadcast"):
        ops.add_v2(x, np.ones(2, np.float32))
    with pytest.raises(ow.OpTypeError, match="never promoted"):
        ops.add_v2(x, np.ones(3))
    with pytest.raises(ow.TracerError, match="another graph"):
        ops.add_v2(x, ow.Scope().placeholder("float32"))


def test_partial_shapes_pass_through_shape_arithmetic():
    x = ow.Scope().placeholder("float32", [None, 4, 6])
    batch, rows, columns = ops.unpack(ops.shape(x), 3)
    assert ops.reshape(x, [batch, rows * columns]).shape == (None, 24)
    assert ops.fill(ops.concat_v2([ops.mul(ops.shape(x), 2), [5]], 0), 0.0).shape == (None, 8, 12, 5)


def test_run_prunes_and_feeds_any_tensor():
    root = ow.Scope()
    x = root.placeholder("float64", [], name="x")
    doubled = ops.mul(x, 2, name="doubled")
    ops.exp(root.placeholder("float64", name="unused"))
    result = ops.neg(doubled)
    assert root.graph.run([result], {x: 1}) == [-2]
    assert root.graph.run(result, {"doubled": 5}) == -5
    with pytest.raises(ow.OpValueError, match="have to be fed: 'x'"):
        root.graph.run([result])
    with pytest.raises(ow.OpValueError, match="nearest names are 'doubled'"):
        root.graph.run(["dubled:0"])
    with pytest.raises(ow.OpValueError, match=r"takes float64\[\], but was fed float64\[2\]"):
        root.graph.run([result], {x: [1, 2]})


@pytest.mark.parametrize(
    ("feed", "error", "ending"),
    [
        (np.ones((1, 3)), ow.OpTypeError, "float64[1, 3]; convert it with `.astype('float32')`"),
        (np.ones(3, np.float32), ow.OpValueError, "float32[3]; give it a leading batch axis"),
        (np.ones(3), ow.OpTypeError, "convert it with `.astype('float32')` and give it a leading batch axis"),
        (np.ones((1, 2), np.uint8), ow.OpTypeError, "but was fed uint8[1, 2]"),
    ],
)
def test_a_wrong_feed_is_told_its_remedy(feed, error, ending):
    root = ow.Scope()
    x = root.placeholder("float32", [None, 3])
    with pytest.raises(error) as caught:
        root.graph.run(ops.neg(x), {x: feed})
    assert str(caught.value).endswith(ending)


def test_many_feed_shapes_and_threads():
    root = ow.Scope()
    x = root.placeholder("float64")
    total = ops.sum(ops.reshape(x, [-1]), 0)
    wrong = []

    def work():
        shapes = [(n,) for n in range(8)] + [(2, 3), ()]
        wrong.extend(s for s in shapes if root.graph.run(total, {x: np.ones(s)}) != np.prod(s))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong


def test_only_the_latest_plans_are_kept_and_none_is_pickled():
    root = ow.Scope()
    x = root.placeholder("float64", [], name="x")
    for number in range(70):
        assert root.graph.run(x + number, {x: 1}) == 1 + number
    assert len(root.graph.plans) == 64
    copy = pickle.loads(pickle.dumps(root.graph))
    assert not copy.plans
    assert copy.run(["AddV2_3", "^AddV2"], {"x": 1}) == [4, None]


def test_variables_persist_and_control_dependencies_order_them():
    root = ow.Scope()
    with root:
        handle = ops.var_handle_op("float64", [])
        ops.assign_variable_op(handle, 1.0, name="init")
        ops.assign_variable_op(handle, ops.read_variable_op(handle, "float64") * 2, name="double")
    with root.with_control_dependencies("double"):
        after = ops.read_variable_op(handle, "float64")
    assert root.graph.run(["init"]) == [None]
    assert [root.graph.run(after), root.graph.run(after)] == [2, 4]


def test_devices_pick_kernels(borrowed):
    ow.register_kernel(borrowed(ops.sinh), device="scope-test")(lambda x: x + 100)
    root = ow.Scope()
    x = root.placeholder("float64", [])
    with root.with_device("scope-test"):
        y = ops.sinh(x)
    assert root.graph.run(y, {x: 1}) == 101


@pytest.mark.parametrize("shape", [[None, 3], [None, None], None])
def test_gradients_with_unknown_sizes(shape):
    def loss(x, w, b):
        return ops.sum(ops.mean(ops.tanh(ops.mat_mul(x, w) * b), 0), 0)

    values = [np.random.default_rng(0).normal(size=s) for s in ((5, 3), (3, 2), (2,))]
    root = ow.Scope()
    tensors = [root.placeholder("float64", s) for s in (shape, [None, 2], [None])]
    *found, unconnected = ow.gradients(loss(*tensors), [*tensors, root.constant(1.0)])
    assert unconnected is None
    results = root.graph.run(found, dict(zip(tensors, values, strict=True)))
    for result, expected in zip(results, ow.grad(loss, (0, 1, 2))(*values), strict=True):
        np.testing.assert_allclose(result, expected)


def test_gradients_of_a_loop_run_it_once_and_nest():
    root = ow.Scope()
    x = root.placeholder("float64", [])
    counter = ops.var_handle_op("int64", [])
    ops.assign_variable_op(counter, 0)

    def body(state):
        ops.assign_variable_op(counter, ops.read_variable_op(counter, "int64") + 1)
        return state[0] + 1, state[1] * x

    _, power = ow.while_loop(lambda state: ops.less(state[0], 3), body, (0, x))
    [first] = ow.gradients(power, x)
    [second] = ow.gradients(first, x)
    assert root.graph.run([power, first, second], {x: 2}) == [16, 32, 48]
    assert ops.read_variable_op(counter, "int64") == 3


def test_text_and_drawing():
    root = ow.Scope()
    ops.sum(root.placeholder("float32", [None, 2], name='x"\n'), 0, keep_dims=True)
    assert str(root.graph).splitlines() == [
        "'x\"\\n': float32[?, 2] = Placeholder()",
        "Const: int64[] = Const(0)",
        "Sum: float32[1, 2] = Sum('x\"\\n', Const, keep_dims=True)",
    ]
    assert "0 -> 2" in root.graph.to_dot()
    assert ("image/svg+xml" in root.graph._repr_mimebundle_()) == bool(shutil.which("dot"))


def test_a_constant_that_a_branch_or_loop_uses_can_be_fed_and_differentiated():
    root = ow.Scope()
    c, count = root.constant(2.0), root.constant(2)
    chosen = ow.cond(c > 0, lambda: c * c, lambda: c)
    power = ow.while_loop(lambda s: s[0] < count, lambda s: (s[0] + 1, s[1] * c), (0, c))[1]
    assert root.graph.run([chosen, power, *ow.gradients(chosen, c)], {c: 5.0, count: 3}) == [25, 625, 10]


def test_a_constant_that_a_gradient_was_built_for_cannot_be_fed():
    root = ow.Scope()
    axis, x = root.constant(0), root.constant(np.array([[1.0, 2.0], [3.0, 4.0]]))
    total = ops.sum(x, axis + 0)
    [slope] = ow.gradients(total**2, x)
    assert root.graph.run(total, {axis: 1}).tolist() == [3, 7]
    with pytest.raises(ow.OpValueError, match="cannot be fed"):
        root.graph.run(slope, {axis: 1})


@pytest.mark.parametrize("name", ["a:1", "^a"])
def test_a_name_that_could_not_be_fetched_is_refused(name):
    with pytest.raises(ow.OpValueError, match="cannot name a node"):
        ow.Scope().constant(1, name=name)


@pytest.mark.parametrize(
    ("function", "shape"),
    [*((f, None) for f in (np.sum, np.mean, np.max, np.prod)), *((f, [None, 3]) for f in (np.sort, np.median))],
)
def test_numpy_functions_of_unknown_shapes(function, shape):
    root, value = ow.Scope(), np.array([[3.0, 1.0, 2.0], [4.0, 6.0, 5.0]])
    x = root.placeholder("float64", shape)
    result, slope = root.graph.run([y := function(x), *ow.gradients(y, x)], {x: value})
    np.testing.assert_allclose(result, function(value))
    np.testing.assert_allclose(slope, ow.grad(lambda x: function(x).sum())(value))


def test_a_numpy_function_that_needs_sizes_says_so():
    with pytest.raises(ow.TracerError, match="tril needs known sizes"):
        np.tril(ow.Scope().placeholder("float64", [None, 3]))


def test_vmap_beside_a_value_of_unknown_rank():
    root = ow.Scope()
    rows, scale = root.placeholder("float64", [2, 3]), root.placeholder("float64")
    results = ow.vmap(lambda row: (row * scale, scale))(rows)
    products, scales = root.graph.run(results, {rows: np.ones((2, 3)), scale: [1, 2, 3]})
    assert products.tolist() == scales.tolist() == [[1, 2, 3]] * 2


def test_writing_a_tensor_into_a_plain_array_says_what_to_do():
    with pytest.raises(ow.TracerError, match=r"opwright\.numpy"), ow.Scope() as scope:
        np.zeros(3)[0] = scope.placeholder("float64", [])
