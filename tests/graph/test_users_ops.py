"""A user's ops can have whatever the passes and the exporter do for the standard ones."""

import importlib

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
import opwright_ops as ops
from opwright.backends.numpy.blas_threads import calls_blas, prefers_serial_blas
from opwright.graph import passes
from opwright.graph.passes import models
from opwright.tensorflow.exporting.corrections import corrects
from opwright_gen.cli import main

LIBRARY = """
category: custom
ops:
  Rotate:
    summary: Moves the last element to the front.
    inputs: {x: T}
    outputs: {y: T}
    attrs: {T: {type: dtype, allowed: [int32]}}
    traits: [moves_elements]
    shape: shape(x)
    kernel: np.roll(x, 1)
  FlipGradient:
    summary: Returns its input, and negates its cotangent.
    inputs: {x: float32}
    outputs: {y: float32}
    traits: [gradient_only, surrogate_gradient]
    shape: shape(x)
    kernel: x
    gradient: {x: -grad}
  Width:
    summary: Returns the last size.
    inputs: {x: float32}
    outputs: {width: int32}
    shape: "[]"
    kernel: np.shape(x)[-1]
  Shift:
    summary: Adds a vector to each row.
    inputs: {x: float32, offsets: float32}
    outputs: {y: float32}
    shape: shape(x)
    kernel: x + offsets
  Project:
    summary: Multiplies by the transpose of the weights.
    inputs: {x: float32, weights: float32}
    outputs: {y: float32}
    shape: "[shape(x)[0], shape(weights)[0]]"
    kernel: np.inner(x, weights)
  Increment:
    summary: Adds one.
    inputs: {x: float32}
    outputs: {y: float32}
    traits: [elementwise]
    kernel: x + 1
  Square:
    summary: Is not among the library's kernels for TensorFlow.
    inputs: {x: float32}
    outputs: {y: float32}
    traits: [elementwise, extension]
    decomposition: x * x
  Draw: &draw
    summary: Has the name of an op that TensorFlow lacks for float16.
    tensorflow_name: LogMatrixDeterminant
    inputs: {x: T}
    outputs: {y: T}
    attrs: {T: {type: dtype, allowed: [floating, complex]}}
    traits: [elementwise, random]
    kernel: x
  Plain:
    <<: *draw
    tensorflow_name: MatrixDeterminant
    traits: [elementwise]
"""
X = np.float32([[1, 2, 3], [4, 5, 6]])


def generate(folder, text):
    (folder / "defs").mkdir()
    (folder / "defs" / "custom.yaml").write_text(text)
    return CliRunner().invoke(main, ["generate", f"--source_dir={folder}/defs", f"--output_dir={folder}/equal_ops"])


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    result = generate(folder := tmp_path_factory.mktemp("library"), LIBRARY)
    assert result.exit_code == 0, result.output
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("equal_ops")


def op_names(function):
    passes.remove_dead_code(function)
    return [node.op.name for node in function.nodes if node.op.name != "Const"]


def saved_ops(function, path, x, libraries=()):
    ow.save(function, path, x, libraries=libraries)
    return {node.op for node in ow.load(path).graph_def.node} - {"Const", "Identity", "Placeholder"}


def test_known_sizes_pass_through_an_op_that_moves_elements(library):
    x = ow.Scope().placeholder("float32", [None, 3, 5])
    assert ops.fill(library.rotate(ops.shape(x)), 0.0).shape == (5, None, 3)


def test_an_op_that_is_only_for_its_gradient_is_not_compiled(library):
    function = ow.jit(lambda x: library.flip_gradient(x))
    assert "flip_gradient" not in function.source(X)
    assert_array_equal(ow.jit(ow.grad(lambda x: function(x).sum()))(X), -np.ones_like(X))


@pytest.mark.parametrize("trait", ["gradient_only", "moves_elements"])
def test_a_trait_that_the_signature_contradicts_is_a_fault(trait, tmp_path):
    result = generate(tmp_path, LIBRARY.replace('    shape: "[]"', f'    traits: [{trait}]\n    shape: "[]"'))
    assert result.exit_code == 1
    assert f"`{trait}` op" in result.output


def test_an_op_can_tell_sizes_while_the_graph_is_built(library):
    x = ow.Scope().placeholder("float32", [None, 3])
    assert library.width(x).constant is None
    passes.infers_sizes(library.width)(lambda shape: [shape[-1]])
    assert library.width(x).constant == 3
    assert library.width(ops.transpose(x, [1, 0])).constant is None


def test_an_op_can_have_an_elementwise_form(library):
    passes.elementwise_form(library.shift)(lambda node: [ops.add_v2(*node.inputs)])
    for rows, expected in ((2, "Shift"), (2**20, "AddV2")):
        function = ow.jit(lambda x: library.shift(x, X[0])).graph(np.zeros((rows, 3), np.float32)).copy()
        passes.broadcast_channels(function)
        assert op_names(function) == [expected]


def test_a_scale_is_folded_into_the_weights_of_a_registered_product(library):
    models.weighted_product(library.project)(lambda node: (-1, 1))
    function = ow.jit(lambda x: library.project(x, X) * np.float32([2, 3])).graph(X).copy()
    models.fold_scales(function)
    assert op_names(function) == ["Project"]
    assert_allclose(function(X)[0], X @ X.T * [2, 3])


def test_a_registered_product_counts_towards_the_choice_of_blas_threads(library):
    def prefers_serial(rows):
        x, weights = np.zeros((rows, 64), np.float32), np.zeros((64, 64), np.float32)
        return prefers_serial_blas(ow.jit(library.project).graph(x, weights))

    assert not prefers_serial(128)
    calls_blas(library.project)(lambda node: node.inputs[1].shape)
    assert [prefers_serial(rows) for rows in (1, 128, 4096)] == [False, True, False]


def test_an_op_can_be_saved_in_another_form(library, tmp_path):
    corrects(library.increment)(lambda node: lambda node: ops.add_v2(node.inputs[0], 1))
    assert saved_ops(library.increment, tmp_path / "graph.pb", X) == {"AddV2"}


def test_an_extension_is_decomposed_even_for_a_reader_that_has_its_library(library, tmp_path):
    assert saved_ops(library.square, tmp_path / "graph.pb", X, [library]) == {"Mul"}


def test_only_an_op_that_is_not_random_is_saved_in_a_wider_dtype(library, tmp_path):
    half = X.astype(np.float16)
    assert saved_ops(library.plain, tmp_path / "graph.pb", half, [library]) == {"Cast", "MatrixDeterminant"}
    with pytest.raises(ow.OpError, match="no Draw for T=float16"):
        ow.save(library.draw, tmp_path / "graph.pb", half, libraries=[library])
