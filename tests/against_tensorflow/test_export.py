"""TensorFlow imports what `save` writes, and computes what we do."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
import opwright_ops as ops
from opwright.core import trees
from opwright.tensorflow.exporting.naming import function_name, unique_function_name
from opwright.tensorflow.exporting.support import DTYPES_FILE
from opwright.testing import ops_in
from tests.tensorflow.exported_functions import FUNCTIONS

tf = pytest.importorskip("tensorflow")


def session_on(path):
    from google.protobuf import text_format

    graph_def = tf.compat.v1.GraphDef()
    if path.suffix == ".pbtxt":
        text_format.Parse(path.read_text(), graph_def)
    else:
        graph_def.ParseFromString(path.read_bytes())
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    return tf.compat.v1.Session(graph=graph)


@pytest.mark.parametrize("suffix", [".pb", ".pbtxt"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_gives_the_same_results(name, suffix, tmp_path):
    function, x = FUNCTIONS[name]
    ow.save(lambda x: function(x), path := tmp_path / f"graph{suffix}", x)
    leaves, structure = trees.flatten(ow.jit(function)(x))
    fetches = ["/".join(("output", *place)) + ":0" for place in trees.paths(structure)]
    with session_on(path) as session:
        for ours, theirs in zip(leaves, session.run(fetches, {"x:0": x}), strict=True):
            assert ours.dtype == theirs.dtype
            assert_allclose(np.float64(theirs), np.float64(ours), rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.parametrize(
    ("source", "target"),
    [("float64", "complex64"), *((name, "bfloat16") for name in ("float16", "float64", "complex64", "complex128"))],
)
def test_a_truncating_cast_keeps_its_meaning(source, target, tmp_path):
    x = np.array([-1.395, 0.211, 1.7, 1000.7], source)
    ow.save(lambda x: ops.raw.Cast(x, target, Truncate=True), tmp_path / "cast.pb", x)
    with session_on(tmp_path / "cast.pb") as session:
        assert_array_equal(session.run("output:0", {"x:0": x}), ops.raw.Cast(x, target, Truncate=True), strict=True)


@pytest.mark.parametrize("mode", ["MIN_COMBINED", "MIN_FIRST", "SCALED"])
def test_dequantizing_to_bfloat16_runs_in_every_mode(mode, tmp_path):
    def real(x):
        return ops.raw.Dequantize(x, -1.0, 2.0, mode=mode, dtype="bfloat16")

    x = np.int8([-128, 0, 77])
    ow.save(lambda x: real(ops.cast(x, "int8")), tmp_path / "real.pb", np.int32(x))
    with session_on(tmp_path / "real.pb") as session:
        assert_array_equal(session.run("output:0", {"x:0": x}), real(x), strict=True)


def test_tensorflow_refuses_a_gradient_that_was_not_saved(tmp_path):
    ow.save(lambda x: ow.checkpoint(np.sin)(x) + x, tmp_path / "graph.pb", np.ones(()))
    with session_on(tmp_path / "graph.pb") as session:
        assert_allclose(session.run("output:0", {"x:0": 1}), np.sin(1) + 1)
        with pytest.raises(LookupError, match="had a custom gradient or a checkpoint"):
            tf.gradients(*map(session.graph.get_tensor_by_name, ("output:0", "x:0")))


def test_effects_happen_in_order_on_every_run(tmp_path):
    total = ow.Variable(1.0, name="total")

    def double(count):
        total.assign(total * 2)
        return count + 1

    def step(x):
        before = total.read_value()
        total.assign_add(x)
        ow.while_loop(lambda count: count < 3, double, 0)
        ow.cond(x > 1, lambda: ops.assign_sub_variable_op(total, 1.0), lambda: None)
        return before

    ow.save(step, tmp_path / "step.pb", 0.0)
    with session_on(tmp_path / "step.pb") as session:
        session.run("initialize_state")
        assert [session.run("output:0", {"x:0": x}) for x in (1.0, 2.0, 0.0)] == [1, 16, 143]


def test_a_scope_keeps_names_control_edges_and_separate_variables(tmp_path):
    root = ow.Scope()
    x = root.placeholder("float32", [None], name="x")
    with root:
        first, second = (ops.var_handle_op("float32", [None]) for _ in range(2))
        ops.assign_variable_op(first, x, name="a")
        ops.assign_variable_op(second, -x, name="b")
    with root.with_control_dependencies("a", "b").sub_scope("layer"):
        ops.raw.TopK(ops.read_variable_op(first, "float32"), 2, name="best")
    ow.save(root, tmp_path / "scope.pb")
    with session_on(tmp_path / "scope.pb") as session:
        assert_array_equal(session.run(["layer/best:0", "layer/best:1"], {"x:0": [1, 3, 2]}), [[3, 2], [1, 2]])


def test_a_table_keeps_its_contents(tmp_path):
    table = ops.hash_table_v2("string", "int64")
    ops.lookup_table_import_v2(table, ["cat", "dog"], [1, 2])
    words = ow.Scope().placeholder("string", [None])
    ow.save(lambda text: ops.lookup_table_find_v2(table, ops.string_lower(text), -1), tmp_path / "words.pb", words)
    with session_on(tmp_path / "words.pb") as session:
        session.run("initialize_state")
        assert_array_equal(session.run("output:0", {"text:0": ["Dog", "eel", "CAT"]}), [2, -1, 1])


def test_definitions_say_which_ops_tensorflow_has():
    from tensorflow.python.framework import op_def_registry

    for op in ops_in("opwright_ops").values():
        # TensorFlow keeps the names that start with an underscore for its optimiser, so a saved graph holds none.
        theirs = None if op.name.startswith("_") else op_def_registry.get(op.name)
        assert (theirs is None) == ("extension" in op.traits), op
        if theirs is not None:
            assert {attr.name for attr in op.attrs} == {attr.name for attr in theirs.attr}, op
            assert [output.name for output in op.outputs] == [output.name for output in theirs.output_arg], op


def test_the_recorded_dtypes_are_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "record_tensorflow_dtypes.py"))
    assert DTYPES_FILE.read_text() == script["recorded"](), "run scripts/record_tensorflow_dtypes.py"


def test_an_index_of_unknown_rank_may_be_a_scalar_in_a_gradient(tmp_path):
    root = ow.Scope()
    x, index = root.placeholder("float32", [2, 3]), root.placeholder("int32", None)
    [slope] = ow.gradients(ops.gather(x, index), [x])
    ow.save(root, tmp_path / "graph.pb")
    with session_on(tmp_path / "graph.pb") as session:
        found = session.run(f"{slope.name}:0", {f"{x.name}:0": np.ones((2, 3)), f"{index.name}:0": 1})
    assert_array_equal(found, [[0, 0, 0], [1, 1, 1]])


@pytest.mark.parametrize("name", ["Batch", "Relu", "_Arg", "double"])
def test_a_function_may_have_the_name_of_an_op(name, tmp_path):
    def branch():
        return np.float32(2)

    branch.__name__ = name
    ow.save(lambda x: ow.cond(x > 0, branch, lambda: x), tmp_path / "graph.pb", np.float32(0))
    with session_on(tmp_path / "graph.pb") as session:
        assert session.run("output:0", {"x:0": 1}) == 2


def test_no_function_gets_the_name_of_a_registered_op():
    from tensorflow.core.framework.op_def_pb2 import OpList
    from tensorflow.python.client import pywrap_tf_session as client

    names = {op.name for op in OpList.FromString(client.TF_GetBuffer(client.TF_GetAllOpList())).op}
    assert len(names) > 1000
    assert names.isdisjoint(unique_function_name(function_name(name), ()) for name in names)


IMAGES, FILTER = np.arange(18, dtype=np.float32).reshape(2, 3, 3, 1), np.ones((2, 2, 1, 1), np.float32)
BORDERS = [[0, 0], [1, 1], [1, 1], [0, 0]]
BAND = np.arange(12.0).reshape(4, 3)


@pytest.mark.parametrize("has_sizes", [True, False])
@pytest.mark.parametrize(
    ("function", "x"),
    [
        (ops.raw.Round, np.int32([3, -7])),
        (lambda x: ops.raw.Bucketize(x, [2.0**25]), np.int32([2**25 - 1, 2**25])),
        (lambda x: ops.raw.Mean(x, 0), np.int32([2**30, 2**30, 2**30])),
        (lambda x: ops.raw.Mean(x, 0), np.uint8([200, 201])),
        (lambda x: ops.raw.FusedPadConv2D(x, BORDERS, FILTER, "REFLECT", [1] * 4, "VALID"), IMAGES),
        (lambda x: ops.raw.FusedResizeAndPadConv2D(x, [3, 3], BORDERS, FILTER, "REFLECT", [1] * 4, "VALID"), IMAGES),
        (lambda x: ops.raw.TopKV2(x, 2, sorted=False).values, np.array([1.34, 0.1, 0.69, 0.2])),
        (lambda x: ops.raw.TridiagonalSolve(x, np.ones((2, 1)), False), np.array([[1.0, 0], [0, 0], [0, 1]])),
        (lambda x: ops.raw.MatrixDiagV2(x, [-1, 2], -1, -1, 9.0), BAND),
        (lambda x: ops.raw.MatrixDiagV3(x, [-1, 2], 3, 4, 9.0), BAND),
        (lambda x: ops.raw.MatrixSetDiagV2(ops.transpose(x, [1, 0]), x, [-1, 2]), BAND),
        (lambda x: ops.raw.MatrixSetDiagV3(ops.transpose(x, [1, 0]), BAND, [-1, 2]), BAND),
        (lambda x: ops.raw.MatrixSetDiagV3(BAND.T, x, [-1, 2]), BAND),
    ],
)
def test_a_call_that_tensorflow_gets_wrong_is_saved_in_another_form(function, x, has_sizes, tmp_path):
    example = x if has_sizes else ow.Scope().placeholder(x.dtype, [None] * x.ndim)
    ow.save(lambda x: function(x), tmp_path / "graph.pb", example)
    with session_on(tmp_path / "graph.pb") as session:
        assert_array_equal(session.run("output:0", {"x:0": x}), function(x), strict=True)


@pytest.mark.parametrize("pool", [ops.raw.AvgPool3D, ops.raw.MaxPool3D])
def test_windows_that_tensorflow_would_shift_are_refused(pool, tmp_path):
    x = np.arange(6, dtype=np.float32).reshape(1, 6, 1, 1, 1)
    with pytest.raises(ow.OpError, match="TensorFlow shifts `SAME` windows"):
        ow.save(lambda x: pool(x, [1] * 5, [1, 3, 1, 1, 1], "SAME"), tmp_path / "graph.pb", x)
    ow.save(lambda x: pool(x, [1] * 5, [1, 2, 1, 1, 1], "SAME"), tmp_path / "graph.pb", x)
    with session_on(tmp_path / "graph.pb") as session:
        assert session.run("output:0", {"x:0": x}).ravel().tolist() == [0, 2, 4]
