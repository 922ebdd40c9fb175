"""Every op that TensorFlow registers imports and generates."""

import importlib
import inspect

import pytest
from click.testing import CliRunner

from opwright_gen.cli import main

tf = pytest.importorskip("tensorflow")


def test_the_whole_op_list(tmp_path, monkeypatch):
    from tensorflow.core.framework.op_def_pb2 import OpList
    from tensorflow.python.client import pywrap_tf_session as session

    op_list = OpList.FromString(session.TF_GetBuffer(session.TF_GetAllOpList()))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "ops.pbtxt").write_text(str(op_list), "utf-8")
    for command in ("import-tf ops.pbtxt --output=defs/tf.yaml", "generate --source_dir=defs --output_dir=imported"):
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    raw = importlib.import_module("imported").raw
    assert len(raw.__all__) == len(op_list.op)
    for name in ("Conv2D", "DecodeJpeg", "While", "FusedBatchNormV3"):
        ours, theirs = (inspect.signature(getattr(ops, name)).parameters for ops in (raw, tf.raw_ops))
        assert list(ours) == [*theirs, "device"]
