"""Scenarios for variables, tensor lists, tables, checkpoints, random numbers and control flow."""

import itertools

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context

import opwright as ow
from opwright_ops import raw
from tests.against_tensorflow.every_op.array_cases import list_coordinates, list_slices
from tests.against_tensorflow.every_op.judging import FINITE, LARGEST, NO_NAN, Pair, case
from tests.against_tensorflow.every_op.math_cases import factors

NUMBERS = "float32 float64 int32 complex64 int64"
ITEMS = "float32 float64 int32 float16 bool"
# TensorFlow shares resources by name, except under this one, and frees these with their last handle.
ANONYMOUS = context.anonymous_name()
_SERIAL_NUMBERS = itertools.count(1)


def make_shared_name():
    return f"every_op_{next(_SERIAL_NUMBERS)}"


def make_variable(op, value):
    handle = op.VarHandleOp(value.dtype, value.shape, shared_name=ANONYMOUS)
    op.AssignVariableOp(handle, value)
    return handle


@case("VarHandleOp VarIsInitializedOp AssignVariableOp ReadVariableOp VariableShape DestroyResourceOp", dtypes=ITEMS)
def live_and_die(op, draw):
    name = make_shared_name()
    handle, twin = (op.VarHandleOp(draw.dtype, (draw.rows, draw.columns), shared_name=name) for _ in range(2))
    op.VarIsInitializedOp(handle)
    for _ in range(2):
        op.AssignVariableOp(handle, draw())
        op.ReadVariableOp(twin, draw.dtype)
    op.VariableShape(handle)
    op.VarIsInitializedOp(handle)
    op.DestroyResourceOp(handle)
    op.VarIsInitializedOp(handle)


def update_variable(op, value, /, *arguments, **attrs):
    handle = make_variable(op, value)
    op(handle, *arguments, **attrs)
    op.ReadVariableOp(handle, value.dtype)


@case("AssignAddVariableOp AssignSubVariableOp", dtypes=f"{NUMBERS} float16")
def update_whole(op, draw):
    update_variable(op, draw(), draw())


@case("ResourceStridedSliceAssign", dtypes=NUMBERS)
def update_slice(op, draw):
    for where in list_slices(draw):
        update_variable(op, draw(), value=op.StridedSlice(draw(), **where), **where)


@case("ResourceGather", dtypes=ITEMS)
def gather(op, draw):
    handle = make_variable(op, draw())
    op(handle, draw.indices(draw.rows, draw.rows), draw.dtype)
    op(handle, draw.indices(draw.columns, draw.rows, 3), draw.dtype, batch_dims=1)


@case("ResourceGatherNd", dtypes=NUMBERS)
def gather_nd(op, draw):
    for indices, _ in list_coordinates(draw):
        op(make_variable(op, draw()), indices, draw.dtype)


@case("ResourceScatterUpdate", dtypes=ITEMS)
def replace_rows(op, draw):
    # TensorFlow's threads race where an index repeats.
    update_variable(op, draw(), draw.permutation(draw.rows)[::2], draw()[::2])


@case("ResourceScatterAdd ResourceScatterSub", ulps=4, floor=LARGEST, dtypes=NUMBERS)
@case("ResourceScatterMul ResourceScatterDiv", ulps=16, dtypes=NUMBERS)
@case("ResourceScatterMin ResourceScatterMax", special=NO_NAN, dtypes="float32 float64 int32 float16")
def update_rows(op, draw):
    update_variable(op, draw(), draw.indices(draw.rows, draw.rows), factors(draw))
    update_variable(op, draw(), draw.indices(draw.rows, draw.rows), draw.scalar(2))


@case("ResourceScatterNdUpdate", dtypes=NUMBERS)
@case("ResourceScatterNdAdd ResourceScatterNdSub", ulps=4, floor=LARGEST, dtypes=NUMBERS)
def update_coordinates(op, draw):
    for indices, updates in list_coordinates(draw):
        update_variable(op, draw(), indices, updates)


@case(
    "ResourceApplyGradientDescent ResourceApplyMomentum ResourceApplyKerasMomentum ResourceApplyAdagradV2 "
    "ResourceApplyRMSProp ResourceApplyAdam",
    ulps=8,
    floor=4,
    special=FINITE[:3],
    dtypes="float32 float64",
)
def optimize(op, draw):
    slots = {key: make_variable(op, draw(low=0.5)) for key in ("var", "accum", "ms", "mom", "m", "v") if op.takes(key)}
    rates = {"alpha": 0.1, "lr": 0.1, "epsilon": 0.01, "momentum": 0.7, "rho": 0.8, "beta1": 0.9, "beta2": 0.95}
    rates |= {"beta1_power": 0.81, "beta2_power": 0.9}
    scalars = {key: draw.scalar(value) for key, value in rates.items() if op.takes(key)}
    for is_nesterov in (False, True):
        attrs = {"use_nesterov": is_nesterov} if op.takes("use_nesterov") else {}
        op(**slots, **scalars, **attrs, **{"grad" if op.takes("grad") else "delta": draw()})
    for handle in slots.values():
        op.ReadVariableOp(handle, draw.dtype)


def make_list(op, draw):
    return op.TensorListFromTensor(draw(), [draw.columns])


def read_list(op, draw, handle):
    op.TensorListLength(handle)
    op.TensorListElementShape(handle, "int32")
    op.TensorListStack(handle, [draw.columns], draw.dtype)


@case("TensorListFromTensor TensorListStack TensorListLength TensorListElementShape", dtypes=ITEMS)
def stack(op, draw):
    read_list(op, draw, make_list(op, draw))


@case("TensorListGather", dtypes=ITEMS)
def gather_items(op, draw):
    op(make_list(op, draw), draw.indices(draw.rows, draw.rows), [draw.columns], draw.dtype)


@case("TensorListScatter TensorListScatterV2", dtypes=ITEMS)
def scatter_items(op, draw):
    length = [draw.rows + 2] if op.takes("num_elements") else []
    read_list(op, draw, op(draw(), draw.permutation(draw.rows), [draw.columns], *length))


@case("TensorListScatterIntoExistingList", dtypes=ITEMS)
def scatter_into_list(op, draw):
    read_list(op, draw, op(make_list(op, draw), draw()[::2], draw.permutation(draw.rows)[::2]))


@case("TensorListSplit TensorListConcat TensorListConcatV2", dtypes=ITEMS)
def split_and_concatenate(op, draw):
    lengths = draw.indices(4, draw.rows, dtype=np.int64)
    handle = op.TensorListSplit(draw(lengths.sum(), draw.depth), [-1, draw.depth], lengths)
    op.TensorListConcat(handle, draw.dtype)
    op.TensorListConcatV2(handle, [-1, draw.depth], lengths, draw.dtype)


@case("EmptyTensorList TensorListPushBack TensorListPopBack", dtypes=ITEMS)
def push_and_pop(op, draw):
    for handle in (op.EmptyTensorList([draw.columns], -1, draw.dtype), make_list(op, draw)):
        for _ in range(3):
            handle = op.TensorListPushBack(handle, draw(draw.columns))
        shorter, _ = op.TensorListPopBack(handle, [draw.columns], draw.dtype)
        read_list(op, draw, op.TensorListPushBack(shorter, draw(draw.columns)))
        read_list(op, draw, handle)


@case("TensorListReserve TensorListSetItem TensorListGetItem TensorListResize", dtypes=ITEMS)
def set_and_get(op, draw):
    for handle in (op.TensorListReserve([draw.columns], draw.rows, draw.dtype), make_list(op, draw)):
        handle = op.TensorListResize(handle, draw.rows + 3)
        for index in draw.indices(draw.rows, 3).tolist():
            handle = op.TensorListSetItem(handle, index, draw(draw.columns))
            op.TensorListGetItem(handle, index + 1, [draw.columns], draw.dtype)
        read_list(op, draw, op.TensorListResize(handle, draw.rows + 1))


def make_table(op, kind, key_dtype, value_dtype):
    """Return two handles of one table."""
    name = make_shared_name()
    return [getattr(op, kind)(key_dtype, value_dtype, shared_name=name) for _ in range(2)]


def draw_keys(draw):
    numbers = draw.permutation(draw.rows * 8)[: draw.rows * 4]
    return numbers.astype(bytes).astype(object) if draw.dtype == object else numbers.astype(draw.dtype)


def read_table(op, draw, table):
    op.LookupTableSizeV2(table)
    op.LookupTableFindV2(table, draw_keys(draw).reshape(-1, 2), np.array(-1, np.float32))
    op.LookupTableExportV2(
        table, draw.dtype, "float32", view=lambda keys, values: (np.sort(keys), values[keys.argsort()])
    )


@case(
    "HashTableV2 InitializeTableV2 LookupTableSizeV2 LookupTableFindV2 LookupTableExportV2", dtypes="int64 string int32"
)
def use_fixed_table(op, draw):
    table, twin = make_table(op, "HashTableV2", draw.dtype, "float32")
    op.InitializeTableV2(table, draw_keys(draw), draw.floats(draw.rows * 4))
    read_table(op, draw, twin)


@case("MutableHashTableV2 LookupTableImportV2 LookupTableInsertV2 LookupTableRemoveV2", dtypes="int64 string int32")
def use_mutable_table(op, draw):
    table, twin = make_table(op, "MutableHashTableV2", draw.dtype, "float32")
    for change in (op.LookupTableInsertV2, op.LookupTableImportV2, op.LookupTableInsertV2):
        change(table, draw_keys(draw), draw.floats(draw.rows * 4))
    op.LookupTableRemoveV2(table, draw_keys(draw))
    read_table(op, draw, twin)


@case("InitializeTableFromTextFileV2", dtypes="string int64")
def load_table(op, draw):
    with open("words.txt", "w") as file:
        file.writelines(f"{key}\t{key / 4}\n" for key in draw.permutation(draw.rows * 4))
    table, twin = make_table(op, "HashTableV2", draw.dtype, "float32")
    op(table, "words.txt", 0, 1)
    read_table(op, draw, twin)


@case("SaveV2 RestoreV2 MergeV2Checkpoints", dtypes=f"{ITEMS} complex64")
def save_and_restore(op, draw):
    def name_files(*names):
        return Pair(
            *(np.array([f"{owner}/{name}" for name in names], object).squeeze() for owner in ("ours", "theirs"))
        )

    for name in ("a", "b"):
        op.SaveV2(name_files(name), [name], [""], [draw()])
    merged = name_files("merged")
    op.MergeV2Checkpoints(name_files("a", "b"), merged)
    for prefix in (merged, Pair(merged.theirs, merged.ours)):
        op.RestoreV2(prefix, ["b", "a"], ["", ""], [draw.dtype] * 2)


def seed_anew():
    """Only the first draw from a seed is TensorFlow's, so both libraries start their streams again."""
    ow.restart_random_streams()
    tf.random.set_seed(None)
    return {"seed": 3, "seed2": -4}


@case("RandomUniform", dtypes="float32 float64 float16 bfloat16")
@case("RandomStandardNormal", ulps=16, floor=1, dtypes="float32 float64 float16")
def draw_floats(op, draw):
    op([draw.rows, draw.columns], draw.dtype, **seed_anew())


@case("RandomUniformInt", dtypes="int32 int64")
def draw_integers(op, draw):
    op([draw.rows, draw.columns], draw.scalar(-5), draw.scalar(99), **seed_anew())


@case("Multinomial", special=(-np.inf, *FINITE), dtypes="float32 float64")
def draw_classes(op, draw):
    op(draw(), draw.depth, **seed_anew())


@case("TruncatedNormal", dtypes="float32 float64")
def draw_truncated(op, draw):
    def summarize(x):
        # The streams differ, so each sample is held to the distribution: its standard deviation is 0.8796.
        bound = 5 / max(x.size, 1) ** 0.5
        assert (abs(x) <= 2).all()
        assert not x.size or (abs(x.mean()) < bound and abs(x.std() - 0.8796) < bound)
        return [np.zeros_like(x)]

    op([draw.rows, draw.columns], draw.dtype, **seed_anew(), view=summarize)


@case("RandomShuffle", special=None, dtypes=NUMBERS)
def shuffle(op, draw):
    op(draw(), **seed_anew(), view=lambda rows: [rows[np.lexsort(rows.T)]])


def choose_seed(op):
    if op.takes("seed"):
        return {"seed": np.int64([7, -2])}
    return {"key": np.uint64([2**63 + 5]), "counter": np.uint64([2**64 - 9, 3]), "alg": 1}


@case("StatelessRandomUniform StatelessRandomUniformV2", dtypes="float32 float64 float16 bfloat16")
@case("StatelessRandomNormal StatelessRandomNormalV2", ulps=16, floor=1, dtypes="float32 float64 float16")
def compute_floats(op, draw):
    op([draw.rows, draw.columns], dtype=draw.dtype, **choose_seed(op))


@case("StatelessRandomUniformInt StatelessRandomUniformIntV2", dtypes="int32 int64")
def compute_integers(op, draw):
    op(shape=[draw.rows, draw.columns], minval=draw.scalar(-5), maxval=draw.scalar(99), **choose_seed(op))


@case("StatelessRandomGetKeyCounter", dtypes="int32 int64")
def derive_key(op, draw):
    op(draw(2, low=-99, high=99))


@case("StatelessRandomGetAlg NoOp", dtypes="int32")
def take_nothing(op, draw):
    op()


@case("Assert", dtypes="float32 int32")
def assert_truth(op, draw):
    op(True, [draw()])


def make_function(body, *examples):
    specs = [tf.TensorSpec(example.shape, example.dtype) for example in examples]
    theirs = tf.function(lambda *values: body(tf.raw_ops, *values), autograph=False).get_concrete_function(*specs)
    return Pair(lambda *values: body(raw, *values), theirs)


def mix(ops, x, y):
    return [ops.Sub(x=x, y=y), x]


def swap(ops, x, y):
    return [y, x]


@case("PartitionedCall StatefulPartitionedCall", dtypes="float32 int32")
def call(op, draw):
    pair = [draw(), draw()]
    op(pair, [draw.dtype.name] * 2, make_function(mix, *pair), in_graph=True)


@case("If StatelessIf Case StatelessCase", dtypes="float32 int32")
def choose(op, draw):
    pair = [draw(), draw()]
    branches = [make_function(body, *pair) for body in (mix, swap)]
    for selector in (0, 1):
        op(selector, pair, [draw.dtype.name] * 2, *([branches] if op.takes("branches") else branches), in_graph=True)


@case("While StatelessWhile", dtypes="float32 int32")
def loop(op, draw):
    state = [np.array(3, np.int32), draw(), draw()]
    keep_going = make_function(lambda ops, left, *_: ops.Greater(x=left, y=0), *state)
    step = make_function(lambda ops, left, *pair: [ops.Sub(x=left, y=1), *mix(ops, *pair)], *state)
    op(state, keep_going, step, in_graph=True)
