"""Every standard op beside `tf.raw_ops`: in several dtypes and sizes, on ties, NaN, infinities and empty arrays."""

import zlib

import numpy as np
import pytest

import opwright as ow
from opwright.core.dtype_names import expand
from opwright.core.dtypes import as_dtype
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")

from tests.against_tensorflow.every_op import (  # noqa: E402, F401
    array_cases,
    codec_cases,
    ctc_cases,
    image_cases,
    linalg_cases,
    math_cases,
    nn_cases,
    parsing_cases,
    quantized_cases,
    serving_cases,
    sparse_cases,
    state_cases,
    table_cases,
    text_cases,
)
from tests.against_tensorflow.every_op.drawing import EMPTY, HUGE, LARGE, MEDIUM, SMALL, Draw  # noqa: E402
from tests.against_tensorflow.every_op.judging import CASES, Judge, NoVerdict  # noqa: E402

DTYPES = "float32 float64 int32 complex64 float16 bfloat16 int64 uint8 int8 complex128 bool string"
EARLY_TABLE_OPS = (
    "HashTable MutableHashTable MutableHashTableOfTensors MutableDenseHashTable InitializeTable LookupTableImport"
    " InitializeTableFromTextFile LookupTableInsert LookupTableFind LookupTableSize LookupTableExport"
)
JUDGED_ELSEWHERE = {
    **dict.fromkeys(EARLY_TABLE_OPS.split(), "Only a session has its handle; see ../test_feature_models.py."),
    "Placeholder": "It has to be fed, which test_placeholders does in ../test_control_flow.py.",
    "PrintV2": "It has no result, so test_printed_text compares what it writes.",
}


@pytest.fixture(autouse=True)
def three_threads():
    before = ow.get_num_threads()
    ow.set_num_threads(3)
    yield
    ow.set_num_threads(before)


def list_dtypes(name):
    if CASES[name].dtypes:
        return [as_dtype(each) for each in CASES[name].dtypes.split()]
    op = ow.op_of(getattr(raw, name))
    attrs = {attr.name: attr for attr in op.attrs}
    attr = attrs.get("T") or attrs.get(op.inputs[0].type)
    allowed = expand(attr.allowed) if attr else [op.inputs[0].type]
    return [as_dtype(each) for each in DTYPES.split() if not allowed or each in allowed]


def make_draw(name, size, dtype, is_special):
    special = CASES[name].special
    if not is_special or special is None:
        return Draw(size, dtype)
    if dtype.kind in "iu":
        # Integers that overflow are compared only where nothing is rounded.
        limits = np.iinfo(dtype)
        return Draw(size, dtype, () if CASES[name].ulps else (limits.min + 1, limits.max))
    return Draw(size, dtype, () if dtype.kind == "c" else special)


def run_trial(name, size, dtype, is_special=False):
    """Return whether TensorFlow gave a verdict."""
    compared = set()
    judge = Judge(name, CASES[name], size is EMPTY, compared)
    try:
        CASES[name].run(judge, make_draw(name, size, dtype, is_special))
    except NoVerdict:
        return False
    return name in compared


def list_trials(name, dtypes):
    """The first dtype is tried in every way. To save time, each op takes only one of the others to the large size."""
    first, *others = dtypes
    yield from ((size, dtype, size is SMALL) for dtype in dtypes for size in (SMALL, MEDIUM))
    yield from [(MEDIUM, first, True), (LARGE, first, False), (LARGE, first, True)]
    if others:
        yield LARGE, others[zlib.crc32(name.encode()) % len(others)], True
    if CASES[name].huge:
        yield HUGE, first, False


def test_every_op_has_a_case():
    standard = {name for name in raw.__all__ if "extension" not in ow.op_of(getattr(raw, name)).traits}
    assert standard == CASES.keys() | JUDGED_ELSEWHERE.keys()


@pytest.mark.parametrize("name", CASES)
def test_op(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dtypes = [dtype for dtype in list_dtypes(name) if run_trial(name, SMALL, dtype)]
    assert dtypes, "TensorFlow took none of the dtypes"
    for trial in list_trials(name, dtypes):
        assert run_trial(name, *trial), trial
    if CASES[name].empty:
        run_trial(name, EMPTY, dtypes[0])


def test_printed_text(capfd):
    for ops in (raw, tf.raw_ops):
        ops.PrintV2(input="é 1", output_stream="stderr", end="!")
        assert capfd.readouterr().err.endswith("é 1!")
