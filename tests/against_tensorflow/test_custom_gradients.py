"""A loaded model differentiates as it did in TensorFlow, with the custom gradients that were saved."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opwright as ow

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1

X, WEIGHTS = np.float32([1.25, -2, 3]), np.float32([1, 10, 100])


@tf.custom_gradient
def steep(x):
    y = tf.sin(x)
    return y, lambda grad: 7 * grad * x * y


@tf.custom_gradient
def rounded(x):
    is_positive = tf.cast(x > 0, x.dtype)  # which only the gradient reads
    return tf.round(x), lambda grad: grad * is_positive


@tf.custom_gradient
def pair(x, count, y):
    return (x * y, tf.cast(count, x.dtype) * x), lambda first, second: (first + 2 * second, None, None)


@tf.custom_gradient
def gathered(x):
    return tf.gather(x, [0, 0, 1]), lambda grad: tf.IndexedSlices(grad, tf.constant([0, 0, 2]), tf.shape(x))


def cases(module):
    module.gain, module.others = tf.Variable(2.0), {"a/b.c": tf.Variable(-3.0)}
    constant, nested = tf.constant([1.0, 2, 3]), tf.function(steep)

    @tf.custom_gradient
    def with_state(x):
        def backward(grad, variables):
            return grad * module.others["a/b.c"] * constant, [tf.reduce_sum(grad)]

        return x * module.gain * constant, backward

    def in_loop(x):
        @tf.custom_gradient
        def step(y):
            return y * x, lambda grad: grad * (x + y)

        x, start = tf.stop_gradient(x), x
        return tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, step(y)), (0, start))[1]

    return {
        "steep": steep,
        "silu": tf.nn.silu,
        "rounded": rounded,
        "pair": lambda x: tf.add(*pair(x, 3, x * x)),
        "gathered": gathered,
        "with_state": with_state,
        "nested": lambda x: nested(nested(x)),
        "in_branch": lambda x: tf.cond(x[0] > 0, lambda: steep(x), lambda: x),
        "in_loop": in_loop,
    }


NAMES = list(cases(tf.Module()))


def traced(function):
    return tf.function(lambda x: {"y": function(x)}, autograph=False).get_concrete_function(tf.TensorSpec([None]))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    module, folder = tf.Module(), tmp_path_factory.mktemp("custom")
    functions = cases(module)
    tf.saved_model.save(module, str(folder), {name: traced(function) for name, function in functions.items()})
    return functions, ow.load(folder)


def their_derivatives(function):
    x = tf.constant(X)
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = function(x)
        first = tf.convert_to_tensor(inner.gradient(y, x, tf.constant(WEIGHTS)))
    return y, first, outer.gradient(first, x, unconnected_gradients="zero")


def loss_of(model, name):
    return lambda x: np.sum(model.signatures[name](x=x)["y"] * WEIGHTS)


@pytest.mark.parametrize("name", NAMES)
def test_the_saved_gradient_is_used(saved, name):
    functions, model = saved
    y, first, second = their_derivatives(functions[name])
    loss = loss_of(model, name)
    assert_allclose(model.signatures[name](x=X)["y"], y, rtol=1e-5)
    for gradient in (ow.grad(loss), ow.jit(ow.grad(loss)), lambda x: ow.vmap(ow.grad(loss))(np.stack([-x, x]))[1]):
        assert_allclose(gradient(X), first, rtol=1e-5)
    assert_allclose(ow.jvp(loss, (X,), (np.ones_like(X),))[1], np.sum(first), rtol=1e-5)
    assert_allclose(ow.grad(lambda x: np.sum(ow.grad(loss)(x)))(X), second, rtol=1e-4)


def test_forward_mode_refuses_a_saved_gradient_that_clips(tmp_path):
    clipped = tf.custom_gradient(lambda x: (tf.identity(x), lambda grad: tf.clip_by_value(grad, -2.0, 2.0)))
    function = tf.function(lambda x: {"y": clipped(x)}, autograph=False)
    tf.saved_model.save(tf.Module(), str(tmp_path), function.get_concrete_function(tf.TensorSpec([None])))
    loss = loss_of(ow.load(tmp_path), "serving_default")
    assert_allclose(ow.grad(loss)(X), np.clip(WEIGHTS, -2, 2))
    with pytest.raises(ow.OpValueError, match="linear in its cotangent"):
        ow.jvp(loss, (X,), (X,))


def test_pickling_keeps_the_gradient(saved):
    functions, model = saved
    expected, signature = their_derivatives(functions["with_state"])[1], model.signatures["with_state"]
    assert_allclose(ow.grad(loss_of(pickle.loads(pickle.dumps(model)), "with_state"))(X), expected)
    function = model.function([signature.outputs["y"].tensor], [signature.inputs["x"].tensor])
    function = pickle.loads(pickle.dumps(function))
    assert_allclose(ow.grad(lambda x: np.sum(function(x)[0] * WEIGHTS))(X), expected)


def test_a_gradient_that_was_not_saved_is_an_error_only_where_it_is_needed(tmp_path):
    function = tf.function(lambda x, z: {"y": steep(x) + z, "other": x * x}, autograph=False)
    signature = function.get_concrete_function(*[tf.TensorSpec([None])] * 2)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(tf.Module(), str(tmp_path), signature, options)

    def gradient(output, argnums, **options):
        run = ow.load(tmp_path, **options).signatures["serving_default"]
        return ow.grad(lambda x, z: np.sum(run(x=x, z=z)[output]), argnums)(X, X)

    assert_allclose(gradient("y", 1), [1, 1, 1])
    assert_allclose(gradient("other", 0), 2 * X)
    with pytest.raises(ow.MissingGradientError, match=r"IdentityN 'IdentityN' has a custom gradient .* does not hold"):
        gradient("y", 0)
    assert_allclose(gradient("y", 0, custom_gradients=False), np.cos(X), rtol=1e-6)


def test_ops_that_only_the_gradient_needs_do_not_stop_the_model(tmp_path):
    @tf.custom_gradient
    def exotic(x):
        factor = tf.cast(tf.strings.length(tf.io.serialize_sparse(tf.sparse.from_dense(x))[0]), x.dtype)
        return x + 1, lambda grad: grad * factor

    tf.saved_model.save(tf.Module(), str(tmp_path), {"f": traced(exotic)})
    model = ow.load(tmp_path)
    assert_allclose(model.signatures["f"](x=X)["y"], X + 1)
    with pytest.raises(ow.MissingGradientError, match="the forward pass does not have"):
        ow.grad(loss_of(model, "f"))(X)


def test_the_overrides_of_tensorflow_1(tmp_path):
    from tensorflow.python.framework.function import Defun

    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [3], "x")
        backward = Defun(tf.float32, tf.float32, func_name="backward")(lambda x, grad: 5 * x * grad)
        called = Defun(tf.float32, func_name="forward", grad_func=backward)(lambda x: tf.exp(x))(x)
        with graph.gradient_override_map({"Round": "Identity", "Relu": "GuidedRelu"}):
            y, _ = tf.identity(tf.round(x) * called, "y"), tf.nn.relu(x, "guided")
        (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
        with v1.Session() as session:
            [expected] = session.run(tf.gradients(y, x), {x: X})
    model = ow.load(tmp_path / "graph.pb")
    assert_allclose(ow.grad(lambda x: np.sum(model.run("y", {"x": x})))(X), expected, rtol=1e-5)
    with pytest.raises(ow.MissingGradientError, match="does not hold 'GuidedRelu'"):
        ow.grad(lambda x: np.sum(model.run("guided", {"x": x})))(X)


def test_a_model_that_is_only_run_converts_no_gradient(saved, monkeypatch):
    functions, model = saved
    model = ow.load(model.path)
    with monkeypatch.context() as patch:
        patch.delattr("opwright.tensorflow.converting.custom_gradients.CustomGradients.attach")
        patch.delattr("opwright.tensorflow.converting.saved_gradients.SavedGradients.captured")
        assert_allclose(model.signatures["rounded"](x=X)["y"], np.round(X))
    assert_allclose(ow.grad(loss_of(model, "rounded"))(X), their_derivatives(functions["rounded"])[1])


def test_a_tape_that_watches_only_a_variable_gets_the_saved_gradient(saved):
    functions, model = saved
    variable = ow.Variable(X)
    with ow.GradientTape() as tape:
        loss = loss_of(model, "steep")(variable)
    assert_allclose(tape.gradient(loss, variable), their_derivatives(functions["steep"])[1], rtol=1e-5)
