import collections
import concurrent.futures
import errno
import os
import shutil
import struct

import cramjam
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
import opwright_ops as ops
from opwright.formats import messages, table
from opwright.formats.checkpoint_reading import CheckpointReader
from opwright.formats.encoding import checksum, varint
from opwright.formats.slices import Part

FILES = ["model.data-00000-of-00001", "model.index"]
MATRIX = np.arange(24.0).reshape(4, 6)


@pytest.fixture
def prefix(tmp_path):
    return tmp_path / "model"


def save(prefix, value):
    ow.save_checkpoint(prefix, {"a": np.full(3, value), "b": np.full(2, value)})


def saved_value(prefix):
    a, b = ow.restore_checkpoint(prefix, {"a": np.zeros(3, int), "b": np.zeros(2, int)}).values()
    (value,) = {*a, *b}
    return value


def test_nested_variables_and_arrays_come_back(prefix):
    Layer = collections.namedtuple("Layer", "w b")
    layer = Layer(ow.Variable(MATRIX.T), ow.Variable([1, 2], dtype="bfloat16"))
    ow.save_checkpoint(prefix, {"layers": [layer], "step": 7, "wörds": ["", "a" * 200], "none": np.ones((0, 2))})
    assert CheckpointReader(prefix).names == ["layers/0/b", "layers/0/w", "none", "step", "wörds/0", "wörds/1"]
    fresh = Layer(ow.Variable(np.zeros((6, 4))), ow.Variable([0, 0], dtype="bfloat16"))
    found = ow.restore_checkpoint(prefix, {"step": 0, "layers": [fresh], "wörds": ["", ""]})
    assert found["layers"][0].w is fresh.w
    assert (fresh.w.numpy().tolist(), fresh.b.numpy().tolist()) == (MATRIX.T.tolist(), [1, 2])
    assert (found["step"], found["wörds"]) == (7, [b"", b"a" * 200])
    assert sorted(os.listdir(prefix.parent)) == FILES


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("bb", [0, 0], "no tensor 'bb'.*'b'"), ("b", [0], r"shape \(2,\)"), ("b", [0.0, 0.0], "is int64")],
)
def test_a_restore_that_does_not_fit_assigns_nothing(prefix, name, value, message):
    save(prefix, 1)
    first = ow.Variable([0, 0, 0])
    with pytest.raises(ow.OpError, match=message):
        ow.restore_checkpoint(prefix, {"a": first, name: ow.Variable(value)})
    assert not first.numpy().any()


def test_a_wrong_prefix_is_put_right(prefix):
    save(prefix, 1)
    for wrong in (prefix.parent, f"{prefix}.index", prefix.parent / FILES[0]):
        with pytest.raises(ow.OpFileError, match=r"model'$"):
            saved_value(wrong)


def test_a_refused_save_keeps_the_old_checkpoint(prefix):
    save(prefix, 1)
    with pytest.raises(ow.OpError, match="'a/b' is given twice"):
        ow.save_checkpoint(prefix, {"a/b": 1, "a": {"b": 2}})
    assert (saved_value(prefix), sorted(os.listdir(prefix.parent))) == (1, FILES)


@pytest.mark.parametrize(("call", "number"), [("fsync", 0), ("fsync", 1), *(("replace", n) for n in range(3))])
def test_a_failed_save_keeps_the_old_checkpoint(prefix, monkeypatch, call, number):
    save(prefix, 1)
    real, calls = getattr(os, call), iter(range(99))

    def failing(*arguments):
        if next(calls) == number:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(os, call, failing)
    with pytest.raises(ow.OpFileError, match="No space"):
        save(prefix, 2)
    assert (saved_value(prefix), sorted(os.listdir(prefix.parent))) == (1, FILES)


def moments_of(action, folder, monkeypatch):
    """Copies of `folder` as a kill before each rename of `action` would have left it."""
    copies, replace = [], os.replace

    def copying(*arguments):
        copies.append(shutil.copytree(folder, f"{folder}-{len(copies)}"))
        replace(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", copying)
        action()
    return copies


def test_a_kill_at_any_moment_leaves_a_whole_checkpoint(tmp_path, monkeypatch):
    save(tmp_path / "run/model", 1)
    killed = moments_of(lambda: save(tmp_path / "run/model", 2), tmp_path / "run", monkeypatch)
    assert [saved_value(f"{folder}/model") for folder in killed] == [1, 1, 2, 2]
    for folder, earlier in zip(killed, [1, 1, 2, 2], strict=True):
        again = moments_of(lambda folder=folder: save(f"{folder}/model", 3), folder, monkeypatch)
        assert {saved_value(f"{copy}/model") for copy in again} == {earlier, 3}
        assert (saved_value(f"{folder}/model"), sorted(os.listdir(folder))) == (3, FILES)


def test_what_another_program_saves_after_a_kill_wins(tmp_path, monkeypatch):
    save(tmp_path / "run/model", 1)
    save(tmp_path / "other/model", 3)
    for folder in moments_of(lambda: save(tmp_path / "run/model", 2), tmp_path / "run", monkeypatch):
        shutil.copytree(tmp_path / "other", folder, dirs_exist_ok=True)
        assert saved_value(f"{folder}/model") == 3


@pytest.mark.skipif(os.name == "nt", reason="readers take no lock there")
def test_saves_and_restores_at_once_see_whole_checkpoints(prefix):
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda value: save(prefix, value) or saved_value(prefix), range(20))) <= set(range(20))


def test_slices_merge_and_are_read_in_any_other_slices(tmp_path):
    parts = [str(tmp_path / "parts" / name) for name in ("a", "b", "missing")]
    ops.save_v2(parts[0], ["m", "m"], ["4 6 0,1:-", "4 6 1,3:0,2"], [MATRIX[:1], MATRIX[1:, :2]])
    with pytest.raises(ow.OpError, match="only some slices"):
        ops.restore_v2(parts[0], ["m"], [""], ["float64"])
    ops.save_v2(parts[1], ["m", "s"], ["4 6 1,3:2,4", ""], [MATRIX[1:, 2:], "text"])
    merged = str(tmp_path / "model")
    save(merged, 1)
    with pytest.raises(ow.OpFileError, match="no checkpoint"):
        ops.merge_v2_checkpoints(parts, merged)
    ops.merge_v2_checkpoints(parts, merged, allow_missing_files=True)
    ops.merge_v2_checkpoints([merged], merged)
    assert sorted(os.listdir(tmp_path)) == ["model.data-00000-of-00002", "model.data-00001-of-00002", "model.index"]
    found = ops.restore_v2(merged, ["m", "m", "s"], ["", "4 6 0,2:1,3", ""], ["float64", "float64", "string"])
    assert [value.tolist() for value in found] == [MATRIX.tolist(), MATRIX[:2, 1:4].tolist(), b"text"]


@pytest.mark.parametrize("text", ["4", "4 6 -", "4 3,2", "4 -1,2", "4 a", "0,2"])
def test_bad_slices_are_refused(text):
    with pytest.raises(ValueError, match="slice"):
        Part.parse(text)


def test_a_table_of_many_blocks_and_one_that_is_compressed():
    entries = {b"%d" % number: b"x" * (number % 200) for number in range(2500)}
    assert table.read_table(table.write_table(entries)) == entries

    def sealed(block, kind):
        return block + struct.pack("<BI", kind, checksum(block, bytes([kind])))

    restarts = struct.pack("<II", 0, 1)
    block = bytes(cramjam.snappy.compress_raw(b"\0\2\1ab1" + b"\1\1\1c2" + restarts))
    index = b"\0\1\2z\0" + varint(len(block)) + restarts
    footer = (b"\0\0" + varint(len(block) + 5) + varint(len(index))).ljust(40, b"\0") + table.write_table({})[-8:]
    assert table.read_table(sealed(block, 1) + sealed(index, 0) + footer) == {b"ab": b"1", b"ac": b"2"}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("sample") / "model"
    values = [MATRIX[0, :2], MATRIX[0, 2:], np.array([b"ab", b""], object), np.int8(3)]
    ops.save_v2(str(prefix), ["m", "m", "s", "n"], ["6 0,2", "6 2,4", "", ""], values)
    return prefix, {name: (prefix.parent / name).read_bytes() for name in FILES}


def everything_in(sample, name, content):
    """What the checkpoint holds once one file has been replaced, or the error that says why it cannot be read."""
    prefix, originals = sample
    for file, data in (originals | {name: content}).items():
        (prefix.parent / file).write_bytes(data)
    try:
        reader = CheckpointReader(prefix)
        return {name: reader.read(name).tolist() for name in reader.names}
    except ow.OpError as error:
        return error


@pytest.mark.parametrize("name", FILES)
def test_every_truncation_and_changed_byte_is_noticed_or_harmless(sample, name):
    data = sample[1][name]
    expected = everything_in(sample, name, data)
    assert expected == {"m": MATRIX[0].tolist(), "n": 3, "s": [b"ab", b""]}
    for at in range(len(data)):
        assert name in str(everything_in(sample, name, data[:at]))
        found = everything_in(sample, name, data[:at] + bytes([data[at] ^ 0x81]) + data[at + 1 :])
        assert found == expected or name in str(found)
    assert "Git LFS" in str(everything_in(sample, name, b"version https://git-lfs.github.com/spec/v1\n"))


@given(st.data())
def test_an_index_with_right_checksums_and_wrong_entries_is_refused_or_harmless(sample, data):
    entries = table.read_table(sample[1]["model.index"])
    key = data.draw(st.sampled_from(sorted(entries)[1:]))
    entry = messages.BundleEntryProto.FromString(entries[key])
    number = data.draw(st.sampled_from([-(2**31), -1, 0, 1, 7, 21, 99, 2**31 - 1]))
    field = data.draw(st.sampled_from(["dtype", "shard_id", "offset", "size", "shape"]))
    if field == "shape":
        entry.shape.dim.add(size=number * 2**31)
    else:
        setattr(entry, field, number)
    found = everything_in(sample, "model.index", table.write_table(entries | {key: entry.SerializeToString()}))
    assert isinstance(found, ow.OpError) or found == everything_in(sample, FILES[1], sample[1][FILES[1]])


@pytest.mark.parametrize(("value", "message"), [(2**70, "'a': .* does not fit"), (np.ones(1, "g"), "it accepts bool")])
def test_a_value_that_has_no_dtype_is_refused(prefix, value, message):
    if isinstance(value, np.ndarray) and value.itemsize == 8:
        pytest.skip("a long double is a double here")
    with pytest.raises(ow.OpError, match=message):
        ow.save_checkpoint(prefix, {"a": value})
