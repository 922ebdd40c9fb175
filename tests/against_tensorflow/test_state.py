"""Variables and tensor lists, whose ops are run side by side under their `tf.raw_ops` names."""

import itertools

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

tf = pytest.importorskip("tensorflow")

RANDOM = np.random.default_rng(0)
F = np.float32


def draw(shape, dtype):
    values = RANDOM.uniform(1, 9, shape)
    return np.asarray(values + 1j * RANDOM.uniform(0, 1, shape) if dtype == np.complex64 else values).astype(dtype)


def compare_updates(op, variables, **arguments):
    results = []
    for library, variable in [(ops.raw, ow.Variable), (tf.raw_ops, tf.Variable)]:
        made = {name: variable(value) for name, value in variables.items()}
        getattr(library, op)(**{name: each.handle for name, each in made.items()}, **arguments)
        results.append([each.numpy() for each in made.values()])
    np.testing.assert_allclose(*results, rtol=2e-5, atol=1e-6)


@pytest.mark.parametrize("dtype", [F, np.int32])
@pytest.mark.parametrize("kind", ["Update", "Add", "Sub", "Mul", "Div", "Min", "Max"])
def test_scatters(kind, dtype):
    for indices, shape in [([2, 0, 2], (3, 2)), ([[1], [3]], (2, 1, 2)), (1, (2,)), ([0, 0], ())]:
        table = {"resource": -9 * draw((4, 2), dtype) + 40}
        compare_updates(f"ResourceScatter{kind}", table, indices=indices, updates=draw(shape, dtype))


@pytest.mark.parametrize("kind", ["Update", "Add", "Sub"])
def test_scatters_by_coordinates(kind):
    for indices, shape in [([[2], [0]], (2, 2)), ([[[1, 1]], [[3, 0]]], (2, 1)), ([1], (1, 2))]:
        compare_updates(f"ResourceScatterNd{kind}", {"ref": draw((4, 2), F)}, indices=indices, updates=draw(shape, F))


@pytest.mark.parametrize(("dtype", "flag"), list(itertools.product([F, np.float64, np.complex64], [False, True])))
@pytest.mark.parametrize(
    ("op", "slots", "scalars", "option"),
    [
        ("GradientDescent", "", "alpha", "use_locking"),
        ("Momentum", "accum", "lr momentum", "use_nesterov"),
        ("KerasMomentum", "accum", "lr momentum", "use_nesterov"),
        ("AdagradV2", "accum", "lr epsilon", "update_slots"),
        ("RMSProp", "ms mom", "lr rho momentum epsilon", "use_locking"),
        ("Adam", "m v", "beta1_power beta2_power lr beta1 beta2 epsilon", "use_nesterov"),
    ],
)
def test_optimisers(op, slots, scalars, option, dtype, flag):
    arguments = {name: draw((), dtype) / 10 for name in scalars.split()}
    arguments |= {"grad" if slots else "delta": draw(3, dtype), option: flag}
    compare_updates(f"ResourceApply{op}", {name: draw(3, dtype) for name in ["var", *slots.split()]}, **arguments)


def lists_to_read(raw, shape):
    matrix = np.arange(12, dtype=F).reshape(6, 2)
    cube = matrix.reshape(3, 2, 2)

    def unset(length):
        return raw.TensorListReserve(element_shape=shape, num_elements=length, element_dtype=F)

    def rows():
        return raw.TensorListFromTensor(tensor=cube, element_shape=shape)

    def ragged():
        # TensorFlow would take pieces that contradict the declared shape, and later read past their ends.
        return raw.TensorListSplit(tensor=matrix, element_shape=shape if shape == -1 else [-1, 2], lengths=[1, 3, 2])

    def one_set():
        return raw.TensorListSetItem(input_handle=unset(3), index=1, item=cube[1])

    return [
        *(rows, ragged, one_set, lambda: unset(0), lambda: unset(3)),
        lambda: raw.ZerosLike(x=ragged()),
        lambda: raw.AddN(inputs=[one_set(), unset(3), one_set()]),
        lambda: raw.TensorListResize(input_handle=rows(), size=4),
        lambda: raw.TensorListScatterV2(tensor=cube, indices=[3, 0, 3], element_shape=shape, num_elements=5),
        # With no gap after the old end: TensorFlow reads such items from uninitialised memory.
        lambda: raw.TensorListScatterIntoExistingList(input_handle=one_set(), tensor=cube, indices=[3, 0, 2]),
    ]


def readings(raw, shape):
    known = {"element_shape": shape, "element_dtype": F}
    return [
        lambda h: [raw.TensorListStack(input_handle=h, **known)],
        lambda h: [raw.TensorListGetItem(input_handle=h, index=2, **known)],
        lambda h: [raw.TensorListGather(input_handle=h, indices=[1, 0, 1], **known)],
        lambda h: raw.TensorListPopBack(input_handle=h, **known)[1:],
        lambda h: raw.TensorListConcatV2(input_handle=h, leading_dims=np.full(5, 2), **known),
        lambda h: raw.TensorListConcat(input_handle=h, element_dtype=F),
        lambda h: [
            raw.TensorListElementShape(input_handle=h, shape_type=np.int32),
            raw.TensorListLength(input_handle=h),
        ],
    ]


@pytest.mark.parametrize(("declared", "given"), list(itertools.product([-1, [-1, 2], [2, 2]], repeat=2)))
def test_lists_give_whatever_tensorflow_gives(declared, given):
    ours, theirs = (itertools.product(lists_to_read(r, declared), readings(r, given)) for r in (ops.raw, tf.raw_ops))
    compared = 0
    for (make, read), (their_make, their_read) in zip(ours, theirs, strict=True):
        try:
            expected = [value.numpy().tolist() for value in their_read(their_make())]
        except tf.errors.InvalidArgumentError:
            continue
        assert [value.tolist() for value in read(make())] == expected
        compared += 1
    assert compared > 30


def test_the_life_of_a_variable():
    def history(raw, refusal):
        handle = raw.VarHandleOp(dtype=F, shape=[None, 2], shared_name="the life of a variable")
        steps = [
            lambda: raw.ReadVariableOp(resource=handle, dtype=F),
            lambda: raw.AssignVariableOp(resource=handle, value=F([[1, 2]])),
            lambda: raw.AssignVariableOp(resource=handle, value=F([[1, 2]] * 3), validate_shape=True),
            lambda: raw.AssignVariableOp(resource=handle, value=F([[1, 2], [3, 4]])),
            lambda: raw.AssignAddVariableOp(resource=handle, value=F([[1, 0], [0, 5]])),
            lambda: raw.AssignSubVariableOp(resource=handle, value=F([[0, 7], [1, 0]])),
            lambda: raw.AssignAddVariableOp(resource=handle, value=F([1, 1])),
            lambda: raw.ResourceStridedSliceAssign(
                ref=handle, begin=[1, -1], end=[2, -3], strides=[1, -1], value=F([[8, 9]])
            ),
            lambda: raw.ReadVariableOp(resource=handle, dtype=F),
            lambda: raw.ResourceGather(resource=handle, indices=[[1, 1], [0, 1]], dtype=F, batch_dims=1),
            lambda: raw.ResourceGather(resource=handle, indices=[2], dtype=F),
            lambda: raw.VariableShape(input=handle),
            lambda: raw.DestroyResourceOp(resource=handle),
            lambda: raw.DestroyResourceOp(resource=handle, ignore_lookup_error=False),
            lambda: raw.ReadVariableOp(resource=handle, dtype=F),
        ]
        for step in steps:
            try:
                result = np.asarray(step()).tolist()
            except refusal:
                result = "refused"
            yield result, bool(raw.VarIsInitializedOp(resource=handle))

    assert list(history(ops.raw, ow.OpError)) == list(history(tf.raw_ops, tf.errors.OpError))
