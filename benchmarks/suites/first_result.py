"""From process start to a model's first result.

Each is a Keras model with random weights, exported as a SavedModel. A whole process imports its library, loads the
model and calls it once on one example. Memory is that process's peak.
"""

import tempfile
from collections.abc import Iterator
from typing import Any

import keras

from benchmarks.measuring import Result, process_costs

_CALL = ".signatures['serving_default'](x=np.ones({shape}, 'float32'))"
_OURS = "import numpy as np, opwright as ow; model = ow.load({folder!r}); model" + _CALL
_THEIRS = "import numpy as np, tensorflow as tf; model = tf.saved_model.load({folder!r}); model" + _CALL


def _recurrent(x: Any) -> Any:
    return keras.layers.GRU(64)(keras.layers.Bidirectional(keras.layers.LSTM(64, return_sequences=True))(x))


def _attention(x: Any) -> Any:
    for _ in range(2):
        x = keras.layers.LayerNormalization()(x + keras.layers.MultiHeadAttention(4, 16)(x, x))
        x = x + keras.layers.Dense(64)(keras.layers.Dense(128, "gelu")(x))
    return x


def _mobilenet(x: Any) -> Any:
    return keras.applications.MobileNetV2(x.shape[1:], weights=None)(x)


def run() -> Iterator[Result]:
    models = {"LSTM and GRU": (_recurrent, (50, 32)), "Attention": (_attention, (32, 64))}
    for name, (build, shape) in (models | {"MobileNetV2": (_mobilenet, (224, 224, 3))}).items():
        with tempfile.TemporaryDirectory() as folder:
            x = keras.Input(shape, name="x")
            keras.Model(x, build(x)).export(folder, verbose=False)
            commands = [["-c", each.format(folder=folder, shape=(1, *shape))] for each in (_OURS, _THEIRS)]
            ours, theirs = process_costs(commands, rounds=2)
        yield Result(f"{name}, time", ours.seconds, "TensorFlow", theirs.seconds, 10)
        yield Result(f"{name}, memory", ours.peak_bytes, "TensorFlow", theirs.peak_bytes, 5, "B")
