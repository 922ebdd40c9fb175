"""The models that the gradient and compiler suites time, each written as its library's users would."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import autograd.numpy as anp
import jax
import jax.numpy as jnp
import numpy as np
import tensorflow as tf
import torch
import torch.nn.functional as F

import opwright_ops as ops


class Workload(NamedTuple):
    name: str
    parameters: list[Any]
    data: list[Any]
    losses: dict[str, Callable[..., Any]]
    """By library, `loss(parameters, *data)`."""


def _normal(*shapes: tuple[int, ...]) -> list[Any]:
    random = np.random.default_rng(0)
    return [(random.normal(size=shape) / np.sqrt(np.prod(shape[:-1]))).astype(np.float32) for shape in shapes]


def _cross_entropy(xp: Any, logits: Any, labels: Any) -> Any:
    shifted = logits - xp.max(logits, axis=1, keepdims=True)
    return xp.mean(xp.log(xp.sum(xp.exp(shifted), axis=1)) - shifted[np.arange(len(labels)), labels])


def _our_cross_entropy(logits: Any, labels: Any) -> Any:
    return ops.mean(ops.sparse_softmax_cross_entropy_with_logits(logits, labels).loss, 0)


def _tf_cross_entropy(logits: Any, labels: Any) -> Any:
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))


def mlp(batch: int, inputs: int, hidden: int, classes: int = 10) -> Workload:
    x, *parameters = _normal((batch, inputs), (inputs, hidden), (hidden,), (hidden, classes), (classes,))

    def ours(p: Any, x: Any, labels: Any) -> Any:
        hidden = ops.relu(ops.bias_add(ops.mat_mul(x, p[0]), p[1]))
        return _our_cross_entropy(ops.bias_add(ops.mat_mul(hidden, p[2]), p[3]), labels)

    def like_numpy(xp: Any) -> Callable[..., Any]:
        return lambda p, x, labels: _cross_entropy(xp, xp.maximum(x @ p[0] + p[1], 0) @ p[2] + p[3], labels)

    losses = {
        "Opwright": ours,
        "plain NumPy code": like_numpy(np),
        "autograd": like_numpy(anp),
        "JAX": like_numpy(jnp),
        "PyTorch": lambda p, x, labels: F.cross_entropy(torch.relu(x @ p[0] + p[1]) @ p[2] + p[3], labels),
        "TensorFlow": lambda p, x, labels: _tf_cross_entropy(tf.nn.relu(x @ p[0] + p[1]) @ p[2] + p[3], labels),
    }
    return Workload(
        f"MLP {inputs}-{hidden}-{classes}, batch {batch}", parameters, [x, np.arange(batch) % classes], losses
    )


def mlp_by_hand(p: list[Any], x: Any, labels: Any) -> tuple[Any, list[Any]]:
    hidden = np.maximum(x @ p[0] + p[1], 0)
    logits = hidden @ p[2] + p[3]
    logits -= logits.max(1, keepdims=True)
    grad = np.exp(logits)
    totals, rows = grad.sum(1), np.arange(len(x))
    loss = (np.log(totals) - logits[rows, labels]).mean()
    grad /= totals[:, None]
    grad[rows, labels] -= 1
    grad /= len(x)
    back = (grad @ p[2].T) * (hidden > 0)
    return loss, [x.T @ back, back.sum(0), hidden.T @ grad, grad.sum(0)]


def scalar_loop(steps: int = 100) -> Workload:
    def written_with(sin: Callable[[Any], Any]) -> Callable[..., Any]:
        def loss(p: Any) -> Any:
            y = p[0]
            for _ in range(steps):
                y = sin(y) * p[0] + 0.5
            return y

        return loss

    sines = {
        "Opwright": ops.sin,
        "plain NumPy code": np.sin,
        "autograd": anp.sin,
        "PyTorch": torch.sin,
        "TensorFlow": tf.sin,
    }
    return Workload(
        f"Scalar loop of {steps} steps", [np.float64(0.7)], [], {k: written_with(f) for k, f in sines.items()}
    )


def rnn(steps: int = 20, batch: int = 8, inputs: int = 16, hidden: int = 32) -> Workload:
    xs, start, *parameters = _normal(
        (steps, batch, inputs), (batch, hidden), (inputs, hidden), (hidden, hidden), (hidden,)
    )

    def written_with(tanh: Callable[[Any], Any], total: Callable[[Any], Any]) -> Callable[..., Any]:
        def loss(p: Any, xs: Any, state: Any) -> Any:
            for step in range(steps):
                state = tanh(xs[step] @ p[0] + state @ p[1] + p[2])
            return total(state * state)

        return loss

    losses = {
        "Opwright": written_with(ops.tanh, np.sum),
        "autograd": written_with(anp.tanh, anp.sum),
        "JAX": written_with(jnp.tanh, jnp.sum),
        "PyTorch": written_with(torch.tanh, torch.sum),
        "TensorFlow": written_with(tf.tanh, tf.reduce_sum),
    }
    return Workload(f"RNN of {steps} steps, {hidden} units, batch {batch}", parameters, [xs, start], losses)


def cnn(batch: int = 8, side: int = 16, channels: int = 8, classes: int = 10) -> Workload:
    features = (side // 2) ** 2 * channels
    x, *parameters = _normal((batch, side, side, 3), (3, 3, 3, channels), (channels,), (features, classes))
    window, ones = [1, 2, 2, 1], [1, 1, 1, 1]

    def ours(p: Any, x: Any, labels: Any) -> Any:
        pooled = ops.max_pool(ops.relu(ops.conv2d(x, p[0], ones, "SAME") + p[1]), window, window, "VALID")
        return _our_cross_entropy(pooled.reshape(batch, -1) @ p[2], labels)

    def in_jax(p: Any, x: Any, labels: Any) -> Any:
        maps = jax.lax.conv_general_dilated(x, p[0], (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        pooled = jax.lax.reduce_window(jax.nn.relu(maps + p[1]), -np.inf, jax.lax.max, window, window, "VALID")
        return _cross_entropy(jnp, pooled.reshape(batch, -1) @ p[2], labels)

    def in_torch(p: Any, x: Any, labels: Any) -> Any:
        maps = F.conv2d(x.permute(0, 3, 1, 2), p[0].permute(3, 2, 0, 1), p[1], padding=1)
        return F.cross_entropy(F.max_pool2d(torch.relu(maps), 2).permute(0, 2, 3, 1).reshape(batch, -1) @ p[2], labels)

    def in_tf(p: Any, x: Any, labels: Any) -> Any:
        pooled = tf.nn.max_pool2d(tf.nn.relu(tf.nn.conv2d(x, p[0], 1, "SAME") + p[1]), 2, 2, "VALID")
        return _tf_cross_entropy(tf.reshape(pooled, (batch, -1)) @ p[2], labels)

    losses = {"Opwright": ours, "JAX": in_jax, "PyTorch": in_torch, "TensorFlow": in_tf}
    return Workload(f"CNN on {side}x{side}, batch {batch}", parameters, [x, np.arange(batch) % classes], losses)


def torch_step(workload: Workload) -> Callable[[], Any]:
    parameters = [torch.tensor(p, requires_grad=True) for p in workload.parameters]
    data, loss = list(map(torch.tensor, workload.data)), workload.losses["PyTorch"]
    return lambda: (value := loss(parameters, *data), torch.autograd.grad(value, parameters))


def tensorflow_step(workload: Workload, compiled: bool) -> Callable[[], Any]:
    parameters, data = list(map(tf.Variable, workload.parameters)), list(map(tf.constant, workload.data))

    def step(*data: Any) -> Any:
        with tf.GradientTape() as tape:
            value = workload.losses["TensorFlow"](parameters, *data)
        return value, tape.gradient(value, parameters)

    function = tf.function(step) if compiled else step
    return lambda: function(*data)


def check_agreement(steps: dict[str, Callable[[], Any]]) -> None:
    """A timing means nothing unless all compute the same gradients."""
    first, *others = ([np.asarray(gradient) for gradient in step()[1]] for step in steps.values())
    for gradients in others:
        for actual, expected in zip(gradients, first, strict=True):
            np.testing.assert_allclose(actual, expected, rtol=1e-2, atol=1e-5)
