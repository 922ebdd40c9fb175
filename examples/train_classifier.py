"""Trains a small classifier on three spirals, saves it, and restores it into a new model.

Run it as `python examples/train_classifier.py`.
"""

import itertools
import tempfile
from pathlib import Path

import numpy as np

import opwright as ow
import opwright_ops as ops

Layers = list[dict[str, ow.Variable]]

CLASSES = 3
SIZES = (2, 48, CLASSES)


def spirals(random: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    labels = random.integers(CLASSES, size=count)
    radius = random.uniform(0.1, 1, count)
    angle = 2 * np.pi * labels / CLASSES + 4 * radius + random.normal(0, 0.15, count)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).astype(np.float32), labels


def new_model(random: np.random.Generator) -> Layers:
    return [
        {
            "weights": ow.Variable(random.normal(0, (2 / inputs) ** 0.5, (inputs, outputs)), dtype="float32"),
            "bias": ow.Variable(np.zeros(outputs, np.float32)),
        }
        for inputs, outputs in itertools.pairwise(SIZES)
    ]


def logits(model: Layers, x: np.ndarray) -> np.ndarray:
    for layer in model:
        x = ops.bias_add(ops.mat_mul(x, layer["weights"]), layer["bias"])
        x = x if layer is model[-1] else ops.relu(x)
    return x


def train(model: Layers, points: np.ndarray, labels: np.ndarray, steps: int) -> None:
    variables = [variable for layer in model for variable in layer.values()]
    velocities = [ow.Variable(np.zeros(v.shape, v.dtype), trainable=False) for v in variables]
    for step in range(1, steps + 1):
        with ow.GradientTape() as tape:
            losses, _ = ops.sparse_softmax_cross_entropy_with_logits(logits(model, points), labels)
            loss = ops.mean(losses, 0)
        for variable, velocity, grad in zip(variables, velocities, tape.gradient(loss, variables), strict=True):
            ops.resource_apply_momentum(variable, velocity, lr=0.3, grad=grad, momentum=0.9)
        if step % 100 == 0:
            print(f"step {step}: loss {loss:.3f}")


def main() -> None:
    random = np.random.default_rng(0)
    model = new_model(random)
    train(model, *spirals(random, 300), steps=300)

    points, labels = spirals(random, 1000)
    predicted = logits(model, points)
    print(f"accuracy on new points: {np.mean(predicted.argmax(1) == labels):.3f}")

    restored = new_model(random)
    with tempfile.TemporaryDirectory() as folder:
        ow.save_checkpoint(Path(folder, "spirals"), {"layers": model})
        ow.restore_checkpoint(Path(folder, "spirals"), {"layers": restored})
    print(f"same predictions after restoring: {np.array_equal(logits(restored, points), predicted)}")


if __name__ == "__main__":
    main()
