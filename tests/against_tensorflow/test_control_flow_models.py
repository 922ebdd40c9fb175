"""Branches, loops and TensorArrays in both of TensorFlow's encodings, with the gradients that it builds for them."""

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1

X = np.random.default_rng(0).uniform(0.2, 1, (4, 3)).astype(np.float32)
INPUTS = (X, -X, X * np.float32([[1], [-1], [-1], [1]]))
PROGRAMS = []


def program(function):
    PROGRAMS.append(function)
    return function


def repeat(count, body, *state):
    return tf.while_loop(lambda i, *_: i < count, lambda i, *s: (i + 1, *body(i, *s)), (0, *state))[1:]


def positive(x):
    return tf.reduce_sum(x) > 0


@program
def branch(x):
    a, b = tf.cond(positive(x), lambda: (tf.sin(x) * x, tf.constant(2.0)), lambda: (x, tf.reduce_sum(tf.exp(x))))
    return a * b


@program
def nested_branches_on_one_predicate(x):
    p = positive(x)
    y = tf.cond(
        p, lambda: tf.cond(p, lambda: tf.tanh(x) * x, lambda: x + 9), lambda: tf.cond(p, lambda: x, lambda: x * x)
    )
    return tf.cond(p, lambda: y * tf.sin(y), lambda: tf.cond(x[0, 0] > -0.5, lambda: y * x, lambda: tf.cos(y) * y))


@program
def cases(x):
    y = tf.case([(x[1, 0] > 0, lambda: x * x), (x[0, 0] > 0, lambda: tf.sin(x))], lambda: tf.exp(x))
    return tf.switch_case(tf.cast(x[0, 0] > 0, tf.int32), [lambda: y * y, lambda: y + x])


@program
def cases_in_loop(x):
    def body(i, a):
        return (tf.switch_case(i, [lambda: a * x, lambda: tf.sin(a), lambda: tf.ones_like(a) + a * a]),)

    return repeat(4, body, x)[0]


@program
def loop(x):
    return repeat(4, lambda i, a, b: (tf.tanh(a * x + b), a * 0.5), x, x)[0]


@program
def loop_that_never_runs(x):
    return repeat(0, lambda i, a: (a * a,), x)[0] * x


@program
def loop_until_large(x):
    return tf.while_loop(lambda a: tf.reduce_sum(a * a) < 50, lambda a: (a * 1.3 + 0.1 * tf.sin(x),), (x,))[0]


@program
def growing_shape(x):
    shapes = (tf.TensorShape([]), tf.TensorShape([None, 3]))
    return tf.while_loop(lambda i, _: i < 2, lambda i, a: (i + 1, tf.concat([a * a, x], 0)), (0, x), shapes)[1]


@program
def branch_in_loop(x):
    return repeat(4, lambda i, a: (tf.cond(positive(x[i]), lambda: tf.sin(a) * x, lambda: a * a + 0.1),), x)[0]


@program
def nested_branches_in_loop(x):
    def body(i, a):
        inner = lambda: tf.cond(i % 2 > 0, lambda: tf.sin(a) * a, lambda: tf.exp(a * x))  # noqa: E731
        return (tf.cond(positive(x[i]), inner, lambda: tf.cond(i > 1, lambda: a, lambda: tf.tanh(a) * x)),)

    return repeat(4, body, x)[0]


@program
def loop_in_branch(x):
    return tf.cond(positive(x), lambda: repeat(3, lambda i, a: (tf.sin(a) * x,), x)[0], lambda: x * x)


@program
def loop_in_branch_in_loop(x):
    def body(i, a):
        return (tf.cond(positive(x[i]), lambda: repeat(i, lambda j, b: (tf.sin(b * a),), a)[0], lambda: a * x + 1),)

    return repeat(4, body, x)[0]


@program
def three_loops(x):
    def middle(i, a):
        return repeat(i + 1, lambda j, b: repeat(2, lambda k, c: (tf.tanh(c * b + x),), b), a)

    return repeat(3, middle, x)[0]


@program
def scan_and_fold(x):
    rows = tf.scan(lambda a, row: tf.tanh(a * row + 1), x)
    return tf.map_fn(lambda row: row * tf.foldr(lambda a, b: a * b, x), rows)


@program
def map_in_map(x):
    return tf.map_fn(lambda row: tf.map_fn(lambda v: v * tf.reduce_sum(tf.sin(row)), row), x)


@program
def branch_in_map_in_map(x):
    def each(row):
        return tf.cond(positive(row), lambda: tf.scan(lambda a, v: tf.sin(a) * v, row), lambda: row * row)

    return tf.map_fn(each, x)


@program
def array_read_in_a_branch(x):
    rows = tf.TensorArray(tf.float32, 4, clear_after_read=False).unstack(x)
    return repeat(4, lambda i, a: (tf.cond(positive(x[i]), lambda: a * rows.read(i), lambda: a + rows.read(0)),), x[0])[
        0
    ]


@program
def array_written_in_a_branch(x):
    def body(i, found):
        return (tf.cond(x[i, 0] > -0.5, lambda: found.write(i, x[i] * x[i]), lambda: found.write(i, tf.sin(x[i]))),)

    return repeat(4, body, tf.TensorArray(tf.float32, 4))[0].stack()


@program
def growing_array_of_which_one_item_is_used(x):
    def body(i, a, found):
        return tf.sin(a) * x, found.write(i, a * a)

    return repeat(3, body, x, tf.TensorArray(tf.float32, 0, dynamic_size=True))[1].read(1)


@program
def pieces(x):
    array = tf.TensorArray(tf.float32, 2, infer_shape=False, clear_after_read=False).split(x * x, [1, 3])
    joined = tf.TensorArray(tf.float32, 2, infer_shape=False).write(0, array.read(1)).write(1, array.read(0) * 2)
    return joined.concat() * tf.cast(joined.size(), tf.float32)


@program
def gather_and_scatter(x):
    array = tf.TensorArray(tf.float32, 4, clear_after_read=False).scatter([2, 0, 3, 1], tf.sin(x))
    return array.gather([3, 1]) * array.read(3)


@pytest.fixture(params=["frames", "functions"])
def encoding(request):
    if request.param == "frames":
        v1.disable_control_flow_v2()
    yield request.param
    v1.enable_control_flow_v2()


def assert_close(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)


def loaded(graph, folder):
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    return ow.load(folder / "graph.pb")


@pytest.mark.parametrize("build", PROGRAMS, ids=lambda build: build.__name__)
def test_values_and_gradients(build, encoding, tmp_path):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [4, 3], "x")
        y = tf.identity(build(x), "y")
        tf.identity(tf.convert_to_tensor(tf.gradients(y, x)[0]), "slope")
    model = loaded(graph, tmp_path)
    with v1.Session(graph=graph) as session:
        for value in INPUTS:
            expected = session.run(["y:0", "slope:0"], {"x:0": value})
            assert_close(model.run(["y:0", "slope:0"], {"x:0": value}), expected)
            slope = ow.grad(lambda v: ops.sum(ops.reshape(model.run("y:0", {"x:0": v}), [-1]), 0))(value)
            assert_close([model.run("y:0", {"x:0": value}), slope], expected)


@pytest.mark.parametrize("build", PROGRAMS, ids=lambda build: build.__name__)
def test_gradients_in_a_saved_and_a_frozen_function(build, tmp_path):
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    inner = tf.function(build, autograph=False)

    @tf.function(input_signature=[tf.TensorSpec([4, 3])], autograph=False)
    def serve(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = inner(x)
        return {"y": y, "slope": tf.convert_to_tensor(tape.gradient(y, x))}

    tf.saved_model.save(tf.Module(), str(tmp_path), serve)
    signature = ow.load(tmp_path).signatures["serving_default"]
    frozen = convert_variables_to_constants_v2(serve.get_concrete_function())  # which turns functions into frames
    model = loaded(frozen.graph, tmp_path)
    for value in INPUTS:
        found, expected = signature(x=value), serve(value)
        assert_close([found["y"], found["slope"]], [expected["y"].numpy(), expected["slope"].numpy()])
        assert_close(model.run([each.name for each in frozen.outputs], {"x": value}), [found["slope"], found["y"]])


def test_second_derivative_of_a_branch(encoding, tmp_path):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [4, 3], "x")
        [slope] = tf.gradients(nested_branches_on_one_predicate(x), x)
        tf.identity(tf.gradients(slope, x)[0], "y")
    model = loaded(graph, tmp_path)
    with v1.Session(graph=graph) as session:
        for value in INPUTS:
            assert_close(model.run(["y:0"], {"x:0": value}), session.run(["y:0"], {"x:0": value}))


@pytest.mark.parametrize("use_resource", [False, True])
def test_training_steps_from_a_meta_graph(encoding, use_resource, tmp_path):
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = v1.placeholder(tf.float32, [4, 3], "x")
        w = v1.get_variable("w", [3, 3], use_resource=use_resource)
        parts = v1.get_variable("b", [4, 3], use_resource=use_resource, partitioner=v1.fixed_size_partitioner(2))
        bias, steps = tf.convert_to_tensor(parts), v1.Variable(0, name="steps", use_resource=use_resource)
        [y] = repeat(3, lambda i, a: (tf.cond(i > 0, lambda: tf.tanh(a @ w), lambda: a + bias),), x)
        loss = tf.reduce_sum(y * y, name="loss")
        v1.train.MomentumOptimizer(0.1, 0.9).minimize(loss, steps, name="train")
        tf.identity(steps, "count")
        session.run(v1.global_variables_initializer())
        saver = v1.train.Saver(sharded=use_resource)
        saver.save(session, str(tmp_path / "model"))
        model = ow.load(tmp_path / "model.meta")
        for value in INPUTS:
            for runner in (model, session):
                runner.run(["^train" if runner is model else "train"], {"x:0": value})
            assert_close(*(runner.run(["loss:0", "count:0"], {"x:0": X}) for runner in (model, session)))
        model.run(saver.saver_def.save_tensor_name, {saver.saver_def.filename_tensor_name: str(tmp_path / "again")})
    np.testing.assert_equal(tf.train.load_variable(str(tmp_path / "again"), "steps"), 3)
    assert graph.get_operation_by_name("w").type == ("VarHandleOp" if use_resource else "VariableV2")
