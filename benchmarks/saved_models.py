"""Models on disk, each in a folder with a call to make: `case.json` names its tensors, `case.npz` holds its inputs."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from keras import layers

import opwright as ow


class Case(NamedTuple):
    name: str
    path: Path
    signature: str | None
    feeds: dict[str, Any]
    outputs: list[str]

    def ours(self, **options: Any) -> Callable[[], list[Any]]:
        model = ow.load(self.path, **options)
        if self.signature is None:
            return lambda: model.run(self.outputs, self.feeds)
        signature = model.signatures[self.signature]
        return lambda: list(map(signature(**self.feeds).get, self.outputs))

    def tensorflows(self) -> Callable[[], list[Any]]:
        if self.signature is None:
            graph_def, content = tf.compat.v1.GraphDef(), self.path.read_bytes()
            graph_def.ParseFromString(content) if self.path.suffix == ".pb" else text_format.Parse(content, graph_def)
            with tf.Graph().as_default():
                tf.import_graph_def(graph_def, name="")
                session = tf.compat.v1.Session()
            return lambda: session.run(self.outputs, self.feeds)
        try:
            model = tf.saved_model.load(str(self.path))
        except AttributeError:  # it cannot restore an old Keras optimiser, which a session has no need of
            return self._in_session()
        tensors = {name: tf.constant(value) for name, value in self.feeds.items()}

        def call() -> list[Any]:
            results = model.signatures[self.signature](**tensors)
            return [results[name].numpy() for name in self.outputs]

        return call

    def _in_session(self) -> Callable[[], list[Any]]:
        with tf.Graph().as_default():
            session = tf.compat.v1.Session()
            signature = tf.compat.v1.saved_model.load(session, ["serve"], str(self.path)).signature_def[self.signature]
        fetches = [signature.outputs[name].name for name in self.outputs]
        feeds = {signature.inputs[name].name: value for name, value in self.feeds.items()}
        return lambda: session.run(fetches, feeds)


def cases_in(folder: Path) -> Iterator[Case]:
    for file in sorted(folder.glob("*/case.json")):
        case, arrays = json.loads(file.read_text()), np.load(file.with_suffix(".npz"))
        feeds = {name: arrays[f"in{place}"] for place, name in enumerate(case["inputs"])}
        yield Case(file.parent.name, file.parent / case["model"], case.get("signature"), feeds, case["outputs"])


def _unet(x: Any) -> Any:
    def block(x: Any, width: int) -> Any:
        for _ in range(2):
            x = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(width, 3, padding="same")(x)))
        return x

    skips = []
    for width in (16, 32, 64):
        skips.append(block(x, width))
        x = layers.MaxPool2D()(skips[-1])
    x = block(x, 128)
    for skip in reversed(skips):
        width = skip.shape[-1]
        x = layers.Conv2DTranspose(width, 2, 2)(x) if width > 16 else layers.UpSampling2D(interpolation="bilinear")(x)
        x = block(layers.Concatenate()([x, skip]), width)
    return layers.Conv2D(1, 1, activation="sigmoid")(x)


def _transformer(x: Any) -> Any:
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 32)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(128)(layers.Dense(512, activation="gelu")(x)))
    return layers.Dense(10)(layers.GlobalAveragePooling1D()(x))


def _recurrent(x: Any) -> Any:
    return layers.Dense(10)(layers.GRU(64)(layers.Bidirectional(layers.LSTM(64, return_sequences=True))(x)))


def _dilated(x: Any) -> Any:
    for rate in (1, 2, 4, 8):
        x = layers.Conv1D(32, 3, padding="causal", dilation_rate=rate, activation="relu")(x)
    return x


def _perceptron(x: Any) -> Any:
    return layers.Dense(10, activation="softmax")(layers.Dense(64, activation="relu")(x))


_BUILDERS: dict[str, tuple[tuple[int, ...], Callable[[Any], Any]]] = {
    "dilated_conv1d": ((1, 1000, 16), _dilated),
    "efficientnet_b0": ((1, 224, 224, 3), lambda x: keras.applications.EfficientNetB0(weights=None)(x)),
    "lstm_and_gru": ((1, 100, 32), _recurrent),
    "mobilenet_v2": ((1, 224, 224, 3), lambda x: keras.applications.MobileNetV2(weights=None)(x)),
    "perceptron": ((1, 32), _perceptron),
    "resnet_50": ((1, 224, 224, 3), lambda x: keras.applications.ResNet50(weights=None)(x)),
    "transformer": ((1, 64, 128), _transformer),
    "unet": ((1, 128, 128, 3), _unet),
}


def build_keras_models(folder: Path, names: Iterable[str] = tuple(_BUILDERS)) -> None:
    """Untrained, but with no weight left at zero or one, which could be optimised away."""
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    for name in names:
        shape, build = _BUILDERS[name]
        x = keras.Input(shape[1:], name="x")
        model = keras.Model(x, build(x))
        model.set_weights([w + random.uniform(0, 0.1, w.shape) * (w.ndim == 1) for w in model.get_weights()])
        model.export(folder / name / "model", verbose=False)
        case = {"model": "model", "signature": "serving_default", "inputs": ["x"], "outputs": ["output_0"]}
        (folder / name / "case.json").write_text(json.dumps(case))
        np.savez(folder / name / "case.npz", in0=random.normal(size=shape).astype(np.float32))
