"""Models as TensorFlow's exporters leave them: with odd names, without weights, with leftovers, with composite ends."""

import json
import shutil

import numpy as np
import pytest
import scipy.sparse
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import opwright as ow
from opwright_gen.cli import main

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1


def opwright(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_a_checkpoint_whose_files_have_only_suffixes(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.identity(v1.get_variable("w", initializer=[1.0, 2.0]) * 3, "y")
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, f"{tmp_path}/")
    for path in (tmp_path, f"{tmp_path}/", tmp_path / ".meta", tmp_path / ".index"):
        assert ow.load(path).run("y").tolist() == [3, 6]
    assert ow.load(tmp_path / ".meta", checkpoint=tmp_path).run("y").tolist() == [3, 6]
    assert "1 tensors" in opwright("inspect", tmp_path / ".index")
    assert "3 6" in opwright("run", tmp_path)


def test_inspect_needs_no_variables(tmp_path):
    module = tf.Module()
    module.w = tf.Variable([1.0, 2.0])
    function = tf.function(lambda x: {"y": x * module.w}, autograph=False)
    tf.saved_model.save(module, tmp_path, function.get_concrete_function(tf.TensorSpec([2])))
    shutil.rmtree(tmp_path / "variables")
    text = opwright("inspect", tmp_path)
    assert all(part in text for part in ("weights were not read", "Signature serving_default", "Mul:1"))


def test_likely_outputs_can_be_fetched_and_start_with_the_named_ones(tmp_path):
    def add_one(x):
        tf.square(x, "unused")
        return x + 1

    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default():
            x = v1.placeholder(tf.float32, [], "x")
            tf.negative(x, "preprocessing/leftover")
            looped = tf.while_loop(lambda x: add_one(x) < 5, add_one, [x])
            tf.identity(tf.cond(x > 9, lambda: add_one(x), lambda: tf.squeeze(looped)), "boxes")
            v1.train.export_meta_graph(str(tmp_path / "model.meta"))
    finally:
        v1.enable_control_flow_v2()
    outputs = json.loads(opwright("inspect", tmp_path / "model.meta", "--json"))["outputs"]
    assert [each["name"] for each in outputs] == ["boxes", "preprocessing/leftover"]
    assert opwright("run", tmp_path / "model.meta", "x=1").split()[:3] == ["boxes", "float32[]", "4"]


def test_signatures_take_and_return_sparse_and_ragged_values(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        inputs = {"s": v1.sparse_placeholder(tf.float32), "r": v1.ragged.placeholder(tf.int32, 2, [])}
        outputs = {"s": inputs["s"].with_values(-inputs["s"].values), "r": inputs["r"] + 1}
        v1.saved_model.simple_save(session, str(tmp_path / "model"), inputs, outputs)
    call = ow.load(tmp_path / "model").signatures["serving_default"]
    rows = [[[1, 2], []], [], [[3]]]
    for sparse, ragged in [
        (ow.SparseArray([[0, 1], [1, 0]], [1, 2], [2, 3]), ow.RaggedArray([1, 2, 3], ([0, 2, 2, 3], [0, 2, 2, 3]))),
        (scipy.sparse.csc_array(np.float32([[0, 1, 0], [2, 0, 0]])), rows),
    ]:
        results = call(s=sparse, r=ragged)
        assert [part.tolist() for part in results["s"]] == [[[0, 1], [1, 0]], [-1, -2], [2, 3]]
        assert results["r"].to_list() == [[[2, 3], []], [], [[4]]]
    with pytest.raises(ow.OpTypeError, match=r"'s' .* is sparse: expected `ow.SparseArray"):
        call(s=np.eye(3), r=rows)
    with pytest.raises(ow.OpTypeError, match="nested 3 deep"):
        call(s=results["s"], r=[[1]])
    assert "sparse float32" in opwright("inspect", tmp_path / "model")
    feeds = "s.indices=[[1]] s.values=[5] s.dense_shape=[2] r.flat_values=[7] r.row_splits_0=[0,1] r.row_splits_1=[0,1]"
    assert "r.flat_values int32[1] 8" in " ".join(opwright("run", tmp_path / "model", *feeds.split()).split())


def test_a_function_returns_composite_values(tmp_path):
    function = tf.function(lambda x: {"r": tf.ragged.range(x), "s": tf.sparse.from_dense(x)}, autograph=False)
    tf.saved_model.save(tf.Module(), tmp_path, function.get_concrete_function(tf.TensorSpec([None], tf.int32)))
    results = ow.load(tmp_path).signatures["serving_default"](x=[2, 0])
    assert results["r"].to_list() == [[0, 1], []]
    assert_array_equal(results["s"].values, np.int32([2]), strict=True)
