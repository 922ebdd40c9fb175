"""`save`, as far as it can be seen without TensorFlow."""

import importlib

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
import opwright_ops as ops
from opwright.core import trees
from opwright.formats import messages
from opwright.testing import ops_in
from opwright_gen.cli import main
from opwright_ops import raw
from tests.tensorflow.exported_functions import FUNCTIONS, X

LIBRARY = """
category: custom
ops:
  Mul:
    summary: Not the standard op of this name.
    inputs: {x: float32}
    outputs: {square: float32, cube: float32}
    decomposition: x * x, x * x * x
  Opaque:
    summary: Has only a kernel.
    inputs: {x: float32}
    outputs: {y: float32}
    shape: shape(x)
    kernel: x + 1
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "defs").mkdir()
    (folder / "defs" / "custom.yaml").write_text(LIBRARY)
    result = CliRunner().invoke(main, ["generate", f"--source_dir={folder}/defs", f"--output_dir={folder}/saved_ops"])
    assert result.exit_code == 0, result.output
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("saved_ops")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "graph.pb"


def read(path):
    return messages.GraphDef.FromString(path.read_bytes())


def op_names(graph):
    return {node.op for node in (*graph.node, *(node for f in graph.library.function for node in f.node_def))}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_load_save_and_load_again_gives_the_same_graph(name, tmp_path):
    function, x = FUNCTIONS[name]
    ow.save(lambda x: function(x), tmp_path / "traced.pb", x)
    first = ow.load(tmp_path / "traced.pb")
    ow.save(first, tmp_path / "again.pbtxt")
    second = ow.load(tmp_path / "again.pbtxt")
    assert second.graph_def == first.graph_def
    leaves, structure = trees.flatten(ow.jit(function)(x))
    results = second.run(["/".join(("output", *place)) for place in trees.paths(structure)], {"x": x})
    for expected, result in zip(leaves, results, strict=True):
        assert_allclose(result, expected, rtol=1e-5, atol=1e-6, strict=True)


def test_functions_keep_their_names_and_copies_are_written_once(path):
    def halve(x):
        return x / 2

    def keep(x):
        return x

    def twice(x):
        other = ow.cond(x.sum() > 0, halve, keep, x.ravel().astype(np.float64))
        return ow.cond(x.sum() > 1, halve, keep, ow.cond(x.sum() > 0, halve, keep, x)), other

    ow.save(twice, path, X)
    assert [f.signature.name for f in read(path).library.function] == ["halve", "halve_1", "keep", "keep_1"]


def test_inputs_and_outputs_are_named_after_the_function(path):
    def function(layer, mode, Mul, output):
        return {"ré sult": layer["w"] * Mul if mode == "scale" else output}

    ow.save(ow.jit(function, static_argnames="mode"), path, {"w": X}, "scale", X, X)
    ends = [(node.name, node.op) for node in read(path).node if node.op != "Mul"]
    assert ends == [*((name, "Placeholder") for name in ("layer/w", "Mul", "output")), ("output/r__sult", "Identity")]


def test_a_variable_that_is_only_read_becomes_a_constant(path):
    ow.save(FUNCTIONS["gradient of a scan over a variable"][0], path, X)
    assert not op_names(read(path)) & {"VarHandleOp", "ReadVariableOp", "ResourceGather"}


def test_a_variable_that_is_written_keeps_its_value_through_files(path):
    count = ow.Variable(10, name="count")
    ow.save(lambda step: count.assign_add(step).read_value(), path, 1)
    for expected in (11, 12):
        model = ow.load(path)
        assert model.run("output", {"step": 1}) == expected
        ow.save(model, path)
    assert ow.load(path).run("output", {"step": 0}) == 12
    assert model.run("output", {"step": 5}) == 17
    assert count.numpy() == 10


def test_outputs_freeze_a_loaded_model(path):
    root = ow.Scope()
    with root:
        weight = ops.var_handle_op("float32", [], name="weight")
        x = root.placeholder("float32", [None], name="x")
        ops.assign_variable_op(weight, root.placeholder("float32", [], name="new"), name="train")
        ops.identity_n([x, x * ops.read_variable_op(weight, "float32")], name="pair")
    root.graph.run("train", {"new": 3})
    ow.save(root, path)
    ow.save(ow.load(path), path, outputs=["pair:1"])
    frozen = ow.load(path)
    assert not frozen.variables
    assert_array_equal(frozen.run("pair:1", {"x": [1, 2]}), [3, 6])


def test_outputs_keep_only_what_they_need(path):
    root = ow.Scope()
    x = root.placeholder("float32", name="x")
    ops.neg(x, name="unused")
    ow.save(root, path, outputs=[ops.exp(x, name="y")])
    assert [node.name for node in read(path).node] == ["x", "y"]


def test_a_users_op_is_lowered_under_its_own_name(library, path):
    root = ow.Scope()
    library.mul(root.placeholder("float32", name="x"), name="powers")
    before = str(root.graph)
    ow.save(root, path)
    assert str(root.graph) == before
    assert_array_equal(ow.load(path).run(["powers:0", "powers:1"], {"x": 2}), [4, 8])


def test_a_library_that_the_reader_has_is_kept(library, path):
    ow.save(library.opaque, path, X, libraries=[library])
    assert_array_equal(ow.load(path, libraries=[library]).run("output", {"x": X}), X + 1)


def test_one_error_lists_all_that_cannot_be_saved_and_the_file_stays(library, path):
    path.write_bytes(b"before")
    with pytest.raises(ow.OpError, match=r"(?s)saved_ops defines Opaque.*test_saving.py.*no Pow for T=uint64"):
        ow.save(lambda x: ops.pow(ops.cast(library.opaque(x), "uint64"), 2), path, X)
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, b"before")]


def test_a_missing_folder_is_named(path):
    with pytest.raises(ow.OpFileError, match=r"cannot write .*nowhere"):
        ow.save(ops.neg, path.parent / "nowhere" / "graph.pb", X)


# Only SciPy computes these, and the functions of the category `special`.
SCIPY_OPS = {
    *("SolveOde", "SolveOdeAdjoint", "ConvolveArrays", "LinearFilter", "TrigonometricTransform", "BandedSolve"),
    *("DefiniteBandedSolve", "Expm", "Logm", "LuFactor", "PivotsToRows", "RiccatiSolve", "SylvesterSolve"),
}


def test_every_op_that_tensorflow_lacks_can_be_lowered_unless_it_is_scipys():
    extensions = [op for op in ops_in("opwright_ops").values() if "extension" in op.traits and op.category != "special"]
    assert {op.name for op in extensions if op.decomposition is None} == SCIPY_OPS


def test_an_op_that_only_scipy_computes_is_refused_by_name(tmp_path):
    with pytest.raises(ow.OpError, match="defines Logm, which TensorFlow lacks"):
        ow.save(raw.Logm, tmp_path / "graph.pb", np.eye(2))


@pytest.mark.parametrize("function", [ow.checkpoint(np.sin), ow.custom_gradient(lambda x: (np.sin(x), lambda g: g))])
def test_a_gradient_that_the_file_cannot_hold_is_an_error_and_not_zero(function, tmp_path):
    ow.save(lambda x: function(x) + x, tmp_path / "graph.pb", np.ones(()))
    model = ow.load(tmp_path / "graph.pb")
    assert model.run("output", {"x": 1.0}) == np.sin(1.0) + 1
    with pytest.raises(ow.OpError, match="had a custom gradient or a checkpoint"):
        ow.grad(lambda x: model.run("output", {"x": x}))(1.0)
