"""Keras models, SavedModels of both generations, and the frozen graphs made from them."""

import warnings

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

tf = pytest.importorskip("tensorflow")
keras = pytest.importorskip("keras")
v1, L = tf.compat.v1, keras.layers

RANDOM = np.random.default_rng(0)


def chain(*layers):
    return lambda x: keras.Sequential(layers)(x)


def attention(x):
    x = L.LayerNormalization()(x + L.MultiHeadAttention(2, 4, dropout=0.1)(x, x, use_causal_mask=True))
    x = L.Attention()([x, x]) + L.AdditiveAttention()([x, x]) + L.GroupQueryAttention(4, 4, 2)(x, x)
    return L.Dense(3, "softmax")(L.GlobalAveragePooling1D()(L.Dense(8, "gelu")(x)))


def unet(x):
    skip = L.BatchNormalization()(L.Conv2D(4, 3, padding="same", activation="relu")(x))
    x = L.SeparableConv2D(8, 3, padding="same", dilation_rate=2, activation="swish")(L.MaxPooling2D()(skip))
    ups = [L.Conv2DTranspose(4, 3, 2, "same"), L.UpSampling2D(), L.UpSampling2D(interpolation="bilinear")]
    x = L.GroupNormalization(2)(L.Concatenate()([skip, *(up(x) for up in ups)]))
    return L.Conv2D(1, 1, activation="sigmoid")(L.Cropping2D(1)(L.PReLU(shared_axes=[1, 2])(L.Dropout(0.5)(x))))


def application(name, **options):
    return lambda x: getattr(keras.applications, name)(weights=None, input_shape=x.shape[1:], classes=5, **options)(x)


MODELS = {
    "lstm": ((7, 4), chain(L.Bidirectional(L.LSTM(5, return_sequences=True)), L.GRU(4), L.Dense(2))),
    "masked": ((None, 4), chain(L.Masking(), L.SimpleRNN(3, return_sequences=True), L.LSTM(3, go_backwards=True))),
    "conv_lstm": ((3, 6, 6, 2), chain(L.ConvLSTM2D(2, 3, return_sequences=True), L.TimeDistributed(L.Flatten()))),
    "embedding": ((6,), chain(L.Embedding(9, 4, mask_zero=True), L.GRU(3, reset_after=False))),
    "causal": ((9, 2), chain(L.Conv1D(4, 2, padding="causal", dilation_rate=2), L.Conv1D(4, 3, groups=2))),
    "volume": ((4, 4, 4, 1), chain(L.Conv3D(2, 2), L.Conv3DTranspose(2, 2), L.AveragePooling3D(2), L.ELU())),
    "attention": ((5, 8), attention),
    "unet": ((None, None, 3), unet),
    "mobilenet_v2": ((32, 32, 3), application("MobileNetV2", alpha=0.35)),
    "mobilenet_v3": ((32, 32, 3), application("MobileNetV3Small")),
    "resnet": ((32, 32, 3), application("ResNet50V2")),
}


def assert_close(found, expected):
    np.testing.assert_allclose(found, np.asarray(expected), rtol=1e-3, atol=1e-5, strict=True)


@pytest.mark.parametrize("name", MODELS)
def test_keras_model_saved_and_frozen(name, tmp_path):
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    shape, build = MODELS[name]
    x = RANDOM.uniform(0, 3, (2, *(size or 8 for size in shape))).astype(np.float32)
    x[0, -1] = 0
    with warnings.catch_warnings(action="ignore"):
        inputs = keras.Input(shape, name="x")
        model = keras.Model(inputs, build(inputs))
        for weight in model.weights:
            if weight.dtype == "float32" and len(weight.shape) == 1:
                weight.assign_add(RANDOM.uniform(0, 0.1, weight.shape))
        model.export(tmp_path / "saved", verbose=False)
        function = tf.function(model).get_concrete_function(tf.TensorSpec(inputs.shape, name="x"))
        frozen = convert_variables_to_constants_v2(function)
        with tf.GradientTape() as tape:
            tape.watch(tensor := tf.constant(x))
            expected = model(tensor)
            energy = tf.reduce_sum(expected * expected)
    signature = ow.load(tmp_path / "saved").signatures["serving_default"]
    assert_close(signature(x=x)["output_0"], expected)
    (tmp_path / "frozen.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
    assert_close(ow.load(tmp_path / "frozen.pb").run(frozen.outputs[0].name, {"x": x}), expected)
    if (slope := tape.gradient(energy, tensor)) is not None:
        assert_close(ow.grad(lambda v: 2 * ops.l2_loss(signature(x=v)["output_0"]))(x), slope)


class Vocabulary(tf.Module):
    def __init__(self, path):
        lines = tf.lookup.TextFileInitializer(str(path), tf.string, -2, tf.int64, -1)
        self.words = tf.lookup.StaticHashTable(lines, -1)
        self.weights = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["b", "c"], [2.0, 3.0]), 0.0)
        self.calls = tf.Variable(5)
        self.unused = tf.random.Generator.from_seed(1)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def __call__(self, text):
        return {"ids": self.words[text], "weights": self.weights[text], "calls": self.calls.assign_add(1)}


def test_tables_assets_and_state(tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    module = Vocabulary(tmp_path / "words.txt")
    tf.saved_model.save(module, str(tmp_path / "saved"), module.__call__)
    (tmp_path / "words.txt").unlink()
    for _ in range(2):
        signature = ow.load(tmp_path / "saved").signatures["serving_default"]
        for calls in (6, 7):
            found = {key: value.tolist() for key, value in signature(text=["b", "c"]).items()}
            assert found == {"ids": [1, -1], "weights": [2, 3], "calls": calls}


@pytest.mark.parametrize("as_text", [False, True])
def test_first_generation_saved_model(as_text, tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    builder = v1.saved_model.Builder(str(tmp_path / "saved"))
    with tf.Graph().as_default(), v1.Session() as session:
        lines = tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, -2, tf.int64, -1)
        text, table = v1.placeholder(tf.string, [None]), tf.lookup.StaticHashTable(lines, 2)
        w = v1.Variable([1.0, 2.0, 3.0], use_resource=False)
        doubled = v1.Variable(w * 2, collections=[v1.GraphKeys.LOCAL_VARIABLES], use_resource=False)
        pipeline = v1.data.make_initializable_iterator(tf.data.Dataset.range(3))
        signature = v1.saved_model.predict_signature_def({"text": text}, {"y": tf.gather(doubled, table[text])})
        session.run(w.initializer)
        builder.add_meta_graph_and_variables(session, ["train"])
        start = tf.group(v1.tables_initializer(), doubled.initializer, pipeline.initializer)
        assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
        builder.add_meta_graph(["serve"], {"lookup": signature}, assets, main_op=start)
    builder.save(as_text)
    (tmp_path / "words.txt").unlink()
    assert ow.load(tmp_path / "saved").signatures["lookup"](text=["b", "z"])["y"].tolist() == [4, 6]
    assert not ow.load(tmp_path / "saved", tags=["train"]).signatures
