"""Fused layers, and models in which the ops around a network are loaded, differentiated and saved."""

import numpy as np
import pytest

import opwright as ow
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")


def draw(*shape):
    return np.random.default_rng(shape).uniform(-2, 2, shape).astype(np.float32)


def run_internal_op(name, inputs, **attrs):
    """`tf.raw_ops` leaves out the ops whose names start with an underscore."""
    from tensorflow.python.eager import context, execute

    context.ensure_initialized()
    pairs = tuple(item for pair in {"T": tf.float32.as_datatype_enum, **attrs}.items() for item in pair)
    return execute.execute(name.encode(), 1, list(map(tf.constant, inputs)), pairs, context.context())[0].numpy()


@pytest.mark.parametrize("first", ["BiasAdd", "FusedBatchNorm"])
@pytest.mark.parametrize("activation", [[], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"]])
def test_fused_convolution(first, activation):
    x, weights = draw(2, 6, 7, 3), draw(3, 2, 3, 4)
    args = [draw(4)] if first == "BiasAdd" else [*draw(3, 4), abs(draw(4))]
    attrs = {"strides": [1, 2, 1, 1], "padding": "SAME", "fused_ops": [first, *activation], "leakyrelu_alpha": 0.3}
    counts = {"num_args": len(args), "TArgs": [tf.float32.as_datatype_enum] * len(args), "num_host_args": 0}
    expected = run_internal_op("_FusedConv2D", [x, weights, *args], **attrs, **counts)
    np.testing.assert_allclose(raw._FusedConv2D(x, weights, args, **attrs), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("activation", [[], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"], ["Tanh"], ["Sigmoid"]])
def test_fused_product(activation):
    a, b, bias = draw(5, 3), draw(4, 3), draw(4)
    attrs = {"transpose_b": True, "fused_ops": ["BiasAdd", *activation]}
    expected = run_internal_op("_FusedMatMul", [a, b, bias], num_args=1, **attrs)
    np.testing.assert_allclose(raw._FusedMatMul(a, b, [bias], **attrs), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("step", ["GeluExact", "GeluApproximate"])
def test_fused_gelu(step):
    a, b = draw(5, 3), draw(3, 4)
    expected = tf.nn.gelu(a @ b, approximate=step == "GeluApproximate")
    np.testing.assert_allclose(raw._FusedMatMul(a, b, [], fused_ops=[step]), expected, rtol=1e-5, atol=1e-6)


def test_fused_depthwise_convolution_with_prelu():
    x, weights, bias, alpha = draw(2, 6, 7, 3), draw(3, 2, 3, 2), draw(6), draw(1, 1, 6)
    y = tf.nn.depthwise_conv2d(x, weights, [1, 1, 1, 1], "SAME") + bias
    found = raw.FusedDepthwiseConv2dNative(x, weights, [bias, alpha], [1] * 4, "SAME", fused_ops=["BiasAdd", "Prelu"])
    np.testing.assert_allclose(found, tf.where(y > 0, y, alpha * y), rtol=1e-5, atol=1e-5)


def test_fused_steps_that_do_not_fit_are_refused():
    for steps, message in [(["Swish"], "cannot hold 'Swish'"), (["BiasAdd"], "take 1 args, got 0")]:
        with pytest.raises(ow.OpError, match=message):
            raw._FusedMatMul(draw(2, 2), draw(2, 2), [], fused_ops=steps)


def test_the_gradient_of_the_ctc_loss():
    logits, weights = draw(5, 2, 4), np.float32([2, -3])
    labels = {"labels_indices": [[0, 0], [0, 1], [1, 0]], "labels_values": [1, 1, 2], "sequence_length": [5, 3]}
    with tf.GradientTape() as tape:
        tape.watch(watched := tf.constant(logits))
        loss = tf.raw_ops.CTCLoss(inputs=watched, **labels).loss * weights
    gradient = ow.grad(lambda x: (raw.CTCLoss(x, **labels).loss * weights).sum())
    np.testing.assert_allclose(gradient(logits), tape.gradient(loss, watched), atol=1e-5)
    with pytest.raises(ow.OpError, match="no second derivative"):
        ow.grad(lambda x: (gradient(x) ** 2).sum())(logits)


def reload(tmp_path, function, spec, **tracked):
    module = tf.Module()
    module.tracked = tracked
    module.function = tf.function(function, input_signature=[spec], autograph=False)
    tf.saved_model.save(module, tmp_path / "model", module.function)
    return ow.load(tmp_path / "model").signatures["serving_default"], module.function


def test_a_model_that_batches_its_requests(tmp_path):
    weights = tf.Variable(draw(3, 2))
    batched = tf.nondifferentiable_batch_function(1, 8, 0)(lambda x: tf.tanh(x @ weights))
    model, function = reload(tmp_path, lambda x: {"y": batched(x)}, tf.TensorSpec([None, 3]), weights=weights)
    np.testing.assert_allclose(model(x=draw(4, 3))["y"], function(draw(4, 3))["y"], rtol=1e-5)


def test_a_model_with_a_random_generator(tmp_path):
    generator = tf.random.Generator.from_seed(7)
    model, function = reload(tmp_path, lambda x: {"y": x * generator.uniform([5])}, tf.TensorSpec([]), rng=generator)
    for _ in range(2):
        np.testing.assert_array_equal(model(x=1.0)["y"], function(1.0)["y"])


def test_a_model_reads_only_the_file_that_it_is_fed(tmp_path):
    (tmp_path / "a").write_bytes(b"fed")
    (tmp_path / "a.other").write_bytes(b"not fed")
    spec = tf.TensorSpec([], tf.string)
    model, _ = reload(tmp_path / "first", lambda x: {"y": tf.io.read_file(x)}, spec)
    assert model(x=str(tmp_path / "a"))["y"] == b"fed"
    model, _ = reload(tmp_path / "second", lambda x: {"y": tf.io.read_file(x + ".other")}, spec)
    with pytest.raises(ow.OpError, match="may read only"):
        model(x=str(tmp_path / "a"))


def run_in_tensorflow(path, fetch, feeds):
    graph_def = tf.compat.v1.GraphDef.FromString(path.read_bytes())
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return session.run(fetch, feeds)


def test_a_graph_with_a_fused_convolution_is_saved_as_its_steps(tmp_path):
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 5, 5, 3], "x")
        tf.constant(draw(4), name="bias")
        tf.raw_ops.Conv2D(input=x, filter=draw(2, 2, 3, 4), strides=[1] * 4, padding="SAME", name="y")
    node = (graph_def := graph.as_graph_def()).node[-1]
    node.op = "_FusedConv2D"
    node.input.append("bias")
    node.attr["num_args"].i = 1
    node.attr["fused_ops"].list.s.extend([b"BiasAdd", b"Relu"])
    (tmp_path / "fused.pb").write_bytes(graph_def.SerializeToString())
    model, x = ow.load(tmp_path / "fused.pb"), draw(2, 5, 5, 3)
    expected = tf.nn.relu(tf.nn.conv2d(x, draw(2, 2, 3, 4), 1, "SAME") + draw(4))
    np.testing.assert_allclose(model.run("y", {"x": x}), expected, atol=1e-5)
    ow.save(model, tmp_path / "plain.pb", outputs=["y"])
    np.testing.assert_allclose(run_in_tensorflow(tmp_path / "plain.pb", "y:0", {"x:0": x}), expected, atol=1e-5)


def test_an_eight_bit_graph_is_loaded_and_saved(tmp_path):
    ops = tf.raw_ops

    def quantize(values):
        return ops.QuantizeV2(input=values, min_range=-2.0, max_range=2.0, T=tf.quint8, mode="MIN_FIRST")

    with tf.Graph().as_default() as graph:
        (a, min_a, max_a), (b, min_b, max_b) = map(quantize, (tf.compat.v1.placeholder("float", None, "x"), draw(3, 4)))
        y, low, high = ops.QuantizedMatMul(a=a, b=b, min_a=min_a, max_a=max_a, min_b=min_b, max_b=max_b)
        y, low, high = ops.QuantizeDownAndShrinkRange(input=y, input_min=low, input_max=high, out_type=tf.quint8)
        y, low, high = ops.QuantizedRelu(features=y, min_features=low, max_features=high)
        y, low, high = ops.QuantizedReshape(tensor=y, shape=[-1], input_min=low, input_max=high)
        y, low, high = ops.QuantizedConcat(concat_dim=0, values=[y, y], input_mins=[low] * 2, input_maxes=[high] * 2)
        ops.Dequantize(input=y, min_range=low, max_range=high, mode="MIN_FIRST", name="y")
    (tmp_path / "theirs.pb").write_bytes(graph.as_graph_def().SerializeToString())
    model, feeds = ow.load(tmp_path / "theirs.pb"), {"x:0": draw(2, 3)}
    expected = run_in_tensorflow(tmp_path / "theirs.pb", "y:0", feeds)
    np.testing.assert_allclose(model.run("y", feeds), expected, atol=1e-5)
    ow.save(model, tmp_path / "ours.pb", outputs=["y"])
    np.testing.assert_array_equal(run_in_tensorflow(tmp_path / "ours.pb", "y:0", feeds), expected)
