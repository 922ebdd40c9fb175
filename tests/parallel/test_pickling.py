"""What is mapped over blocks has to reach other processes."""

import pickle
import subprocess
import sys

import cloudpickle
import dask.array as da
import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

pytestmark = pytest.mark.usefixtures("three_threads")
X = np.arange(3.0)


def sent(value, protocol=4):
    return pickle.loads(pickle.dumps(value, protocol))


def test_generated_functions_are_sent_by_name():
    for name in dir(ops.raw):
        assert sent(getattr(ops.raw, name)) is getattr(ops.raw, name)
    assert sent(ops.mat_mul) is ops.mat_mul


def test_a_jitted_function_keeps_its_static_arguments():
    total = ow.jit(ops.sum, static_argnames="keep_dims")
    total(X, 0, True)
    assert sent(total)(X, 0, True).tolist() == [3]


def test_transforms_travel_with_cloudpickle():
    scale = ow.Variable(2.0)
    slopes = ow.jit(ow.vmap(ow.value_and_grad(lambda x: scale * x * x)))
    np.testing.assert_equal(sent_whole(slopes)(X), slopes(X))


def test_decorated_functions_of_a_module_and_of_the_main_script(tmp_path):
    (tmp_path / "library.py").write_text("import opwright as ow\n@ow.jit\ndef twice(x): return 2 * x")
    script = """if True:
        import pickle, sys, cloudpickle, library, opwright as ow
        @ow.jit
        def thrice(x): return library.twice(x) + x
        assert pickle.loads(pickle.dumps(library.twice)) is library.twice
        assert pickle.loads(pickle.dumps(thrice))(1.0) == 3
        by_value = cloudpickle.dumps(thrice)
        del thrice
        assert pickle.loads(by_value)(1.0) == 3
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_long_graph_does_not_recurse_per_node():
    root = ow.Scope()
    y = root.placeholder("float64", [3], name="x")
    for _ in range(1501):
        y = ops.neg(y)
    function = root.graph.extract([y], [root.graph["x"]])
    root.graph.run(y, {"x": X})
    np.testing.assert_array_equal(sent(function)(X), [-X])
    for tensor in (sent(y), sent(y.node).results[0], sent(root.graph)[y.name]):
        np.testing.assert_array_equal(tensor.owner.run(tensor, {"x": X}), -X)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_a_function_takes_its_loops_variables_and_constants_along(protocol):
    count = ow.Variable(0.0)

    def f(x):
        count.assign_add(1.0)
        return ow.while_loop(lambda s: s[0] < count, lambda s: (s[0] + 1, s[1] * 2), (0.0, x))[1], X

    function = ow.jit(f).graph(X)
    function(X)
    copy = sent(function, protocol)
    doubled, constant = copy(X)
    constant += 1
    np.testing.assert_array_equal([doubled, *copy(X)], [4 * X, 8 * X, X])
    assert count.numpy() == 1


GRAPH = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_DOUBLE } } }
node { name: "v" op: "VariableV2" attr { key: "dtype" value { type: DT_DOUBLE } }
  attr { key: "shape" value { shape {} } } }
node { name: "set" op: "Assign" input: "v" input: "x" attr { key: "T" value { type: DT_DOUBLE } } }
node { name: "y" op: "Mul" input: "x" input: "v" attr { key: "T" value { type: DT_DOUBLE } } }
"""
SIGNATURE = """signature_def { key: "scale" value {
  inputs { key: "x" value { name: "x:0" dtype: DT_DOUBLE } } outputs { key: "y" value { name: "y:0" dtype: DT_DOUBLE } }
} }"""


@pytest.mark.parametrize(
    "text", [GRAPH, f"meta_graphs {{ graph_def {{ {GRAPH} }} {SIGNATURE} }}"], ids=["bare", "saved"]
)
def test_a_loaded_model_travels_with_its_variables_and_without_its_file(tmp_path, text):
    path = tmp_path / "model.pbtxt"
    path.write_text(text)
    model = ow.load(path, libraries=[ops])
    model.run("set", {"x": 2.0})
    path.unlink()
    copy = sent(model)
    model.run("set", {"x": 5.0})
    doubled = da.from_array(X, 2).map_blocks(lambda x: copy.run("y", {"x": x}), meta=X[:0])
    np.testing.assert_array_equal(sent_whole(doubled).compute(), 2 * X)
    for signature in model.signatures.values():
        np.testing.assert_array_equal(sent(signature)(x=X)["y"], 5 * X)
    assert list(copy.signatures) == ["scale"] * (text != GRAPH)


def sent_whole(value):
    return pickle.loads(cloudpickle.dumps(value))


def test_a_table_travels():
    table = ops.raw.MutableHashTableV2(key_dtype="int64", value_dtype="float64")
    ops.raw.LookupTableInsertV2(table, np.arange(3), X + 1)
    assert ops.raw.LookupTableFindV2(sent(table), np.array([2, 7]), 0.0).tolist() == [3, 0]
