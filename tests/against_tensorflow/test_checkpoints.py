import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.core.dtypes import as_dtype
from opwright.formats import messages, tensors
from opwright.formats.checkpoint_reading import CheckpointReader

tf = pytest.importorskip("tensorflow")

NAMES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64 complex64 complex128"
ARRAYS = {name: np.arange(6).reshape(2, 3).astype(as_dtype(name)) for name in NAMES.split()} | {
    "strings": np.array([[b"", b"\0\xff"], [b"a" * 300, b"b"]], object),
    "no strings": np.empty((0,), object),
    "scalar": np.array(2.5),
    "empty": np.zeros((2, 0), np.float32),
}
DIRECTIONS = pytest.mark.parametrize(("writer", "reader"), [(tf.raw_ops, ops.raw), (ops.raw, tf.raw_ops)])


def save(library, prefix, names, slices, values):
    values = [tf.constant(v, tf.as_dtype(v.dtype)) for v in values] if library is tf.raw_ops else values
    library.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=slices, tensors=values)


def restore(library, prefix, names, slices, like):
    found = library.RestoreV2(
        prefix=prefix, tensor_names=names, shape_and_slices=slices, dtypes=[v.dtype for v in like]
    )
    assert [np.asarray(value).tolist() for value in found] == [value.tolist() for value in like]


@DIRECTIONS
def test_every_dtype_and_many_blocks(tmp_path, writer, reader):
    arrays = ARRAYS | {f"{'layer/' * 20}{number}": np.array(number) for number in range(2500)}
    arguments = str(tmp_path / "model"), list(arrays), [""] * len(arrays), list(arrays.values())
    save(writer, *arguments)
    restore(reader, *arguments)


@DIRECTIONS
@pytest.mark.parametrize("merger", [tf.raw_ops, ops.raw])
def test_slices_in_shards(tmp_path, writer, reader, merger):
    matrix, prefix = np.arange(20000, dtype=np.int32).reshape(10000, 2), str(tmp_path / "model")
    cuts, name = [0, 63, 64, 8191, 8192, 10000], b"m\xc3\xa9\0"
    parts = [str(tmp_path / f"parts/{number}") for number in range(5)]
    for part, start, stop in zip(parts, cuts, cuts[1:], strict=False):
        save(writer, part, [name], [f"10000 2 {start},{stop - start}:-"], [matrix[start:stop]])
    merger.MergeV2Checkpoints(checkpoint_prefixes=parts, destination_prefix=prefix)
    restore(reader, prefix, [name] * 2, ["", "10000 2 60,9000:1,1"], [matrix, matrix[60:9060, 1:]])


def test_the_high_level_interfaces(tmp_path):
    ow.save_checkpoint(tmp_path / "ours", {"layer": {"w": ow.Variable([1.0, 2.0])}})
    assert tf.train.load_variable(str(tmp_path / "ours"), "layer/w").tolist() == [1, 2]
    prefix = tf.train.Checkpoint(w=tf.Variable([3.0])).write(str(tmp_path / "theirs"))
    reader = CheckpointReader(prefix)
    assert [(name, list(reader.spec(name).shape)) for name in reader.names] == tf.train.list_variables(prefix)
    assert reader.read("w/.ATTRIBUTES/VARIABLE_VALUE").tolist() == [3]


@pytest.mark.parametrize("name", ARRAYS)
def test_tensor_protos(name):
    array = ARRAYS[name]
    for value in [array, array.ravel()[-1:]]:  # a single value is listed instead of packed
        ours = tensors.array_to_proto(value).SerializeToString()
        assert np.asarray(tf.io.parse_tensor(ours, tf.as_dtype(array.dtype))).tolist() == value.tolist()
        for theirs in (tf.make_tensor_proto(value).SerializeToString(), tf.io.serialize_tensor(value).numpy()):
            assert tensors.array_from_proto(messages.TensorProto.FromString(theirs)).tolist() == value.tolist()
