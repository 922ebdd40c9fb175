"""Pointwise fusion: the pass, on before-and-after text, and the programs that come of it."""

import os
import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
import opwright_ops as ops
from opwright.core import ownership as freezing
from opwright.core.dtypes import as_dtype
from opwright.core.inference import Spec
from opwright.graph import passes
from opwright.graph.tracing import trace
from opwright.parallel import blocked_executor as blocks
from tests.memory import traced_memory

pytestmark = pytest.mark.usefixtures("three_threads")


def fused(function, *shapes):
    graph = trace(function, [Spec(np.dtype("f"), shape) for shape in shapes], "f")
    passes.fuse_pointwise(graph)
    return graph


def op_names(function):
    return [[*map(op_names, node.functions)] or node.op.name for node in function.nodes if node.op.name != "Const"]


def peak_bytes(function, *arguments):
    function(*arguments)
    with traced_memory() as memory:
        function(*arguments)
    return memory.peak


def test_a_run_of_large_nodes_becomes_one_function():
    def f(x, b):
        return ops.sum(ops.tanh(x * 2 + ops.exp(b)), 0)

    expected = """
        f(arg: float32[512, 512], arg_1: float32[512]):
          Const_1: int64[] = Const(0)
          Exp: float32[512] = Exp(arg_1)
          group_0/call: float32[512, 512] = PartitionedCall([arg, Exp], f=fused)
          Sum: float32[512] = Sum(group_0/call, Const_1)
          return Sum

        fused(arg: float32[512, 512], Exp: float32[512]):
          Const: float32[] = Const(2.0)
          Mul: float32[512, 512] = Mul(arg, Const)
          AddV2: float32[512, 512] = AddV2(Mul, Exp)
          Tanh: float32[512, 512] = Tanh(AddV2)
          return Tanh
    """
    assert str(fused(f, (512, 512), (512,))) == textwrap.dedent(expected).strip()


@pytest.mark.parametrize(
    ("function", "shape", "names"),
    [
        (lambda x: ops.exp(ops.sin(x)), (1000,), ["Sin", "Exp"]),
        (lambda x: ops.exp(ops.sin(x)), (None, 2**20), ["Sin", "Exp"]),
        (ops.exp, (2**17 - 1,), ["Exp"]),
        (ops.lgamma, (2**17,), [[["Lgamma"]]]),
        (ops.exp, (2**17,), [[["Exp"]]]),
        (lambda x: ops.exp(ops.sin(x), device="chip"), (2**17,), [[["Sin"]], "Exp"]),
        (lambda x: (y := ops.exp(-x)) / ops.sum(y, 0) * y, (2**17,), [[["Neg", "Exp"]], "Sum", [["RealDiv", "Mul"]]]),
    ],
)
def test_what_is_fused(function, shape, names):
    assert op_names(fused(function, shape)) == names


STEPS = [
    ops.add_v2,
    ops.mul,
    ops.maximum,
    ops.div_no_nan,
    ops.relu_grad,
    lambda x, y: ops.sigmoid(x),
    lambda x, y: ops.relu6(x - 1),
    lambda x, y: ops.select_v2(x > y, x, 0.5),
    lambda x, y: ops.cast(ops.tanh(ops.cast(x, "float16")), "float32"),
    lambda x, y: ops.real(ops.complex(x, y)),
    lambda x, y: x - ops.max(y, 0),
    lambda x, y: ops.transpose(x, [1, 0]),
    lambda x, y: ops.reshape(ops.reverse_v2(ops.reshape(x, [-1]), [0]), x.shape),
    lambda x, y: ops.cumsum(x, 1),
]


def test_random_programs_give_what_they_give_eagerly(small_blocks):
    places = st.integers(1, 4)

    @given(st.lists(st.tuples(st.sampled_from(STEPS), places, places), min_size=1, max_size=14), st.lists(places))
    def check(program, also_returned):
        def f(*inputs):
            values = [*inputs, *inputs]
            for step, x, y in program:
                values.append(step(values[-x], values[-y]))
            return [values[-place] for place in (1, *also_returned[:3])]

        inputs = [np.random.default_rng(seed).normal(size=(18, 18)).astype("f") for seed in (0, 1)]
        originals = [x.copy() for x in inputs]
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(ow.jit(f)(*inputs), f(*inputs), rtol=1e-6)
        np.testing.assert_array_equal(inputs, originals)

    check()


def test_an_error_names_the_node_and_the_line(small_blocks):
    def f(x):
        return ops.floor_div(x, x - 700, name="ratio") + 1

    message = rf"^FloorDiv 'ratio' \(made at \S*fusion.py:{f.__code__.co_firstlineno + 1}\): integer division by zero$"
    for function in (f, lambda x: ow.while_loop(lambda y: y[0] == 0, f, x)):
        with pytest.raises(ow.OpValueError, match=message):
            ow.jit(function)(np.arange(1000))


def test_only_the_ops_that_warn_do_so_once(small_blocks):
    with pytest.warns(RuntimeWarning) as caught:
        ow.jit(lambda x: ops.log(ops.sigmoid(x)))(np.full(1000, -1000.0))
    assert [str(warning.message) for warning in caught] == ["divide by zero encountered in log"]


def test_groups_with_more_inputs_than_an_iterator_takes(small_blocks):
    terms = [np.full((10, 20), float(value)).T for value in range(150)]
    np.testing.assert_array_equal(ow.jit(sum)(terms), sum(terms))


def test_a_chain_needs_little_more_memory_than_its_output():
    x = np.ones(2**22, "f")
    chain = ow.jit(lambda x: ops.tanh(x * 2 + 1) * ops.exp(-x) + ops.sqrt(x) * ops.sigmoid(x))
    assert peak_bytes(chain, x) < 1.15 * x.nbytes


def test_a_dead_result_is_written_over():
    x, weights = np.ones((2**15, 4), "f"), np.ones((4, 32), "f")
    layer = ow.jit(lambda x: ops.relu(ops.bias_add(ops.mat_mul(x, weights), weights[0])))
    assert "# add_v2, relu" in layer.source(x)
    assert peak_bytes(layer, x) < 1.15 * layer(x).nbytes
    assert (layer(x) == 5).all()


def test_a_long_sum_of_products_does_not_hold_them_all():
    total = ow.jit(lambda xs: sum(ops.mat_mul(x, x, transpose_b=True) for x in xs))
    xs = [np.ones((512, 1), "f") for _ in range(40)]
    assert peak_bytes(total, xs) < 9 * total(xs).nbytes


def test_only_memory_that_nothing_else_reaches_is_spare():
    held, read_only = np.ones(8), [np.ones(8)]
    read_only[0].setflags(write=False)
    arrays = [np.ones(8), np.ones(8).reshape(2, 4).T, held, held.reshape(2, 4), np.ones(8)[:4], read_only.pop()]
    arrays += [np.frombuffer(bytearray(8)), *[np.ones(8)] * 2]
    assert [freezing.is_sole_reference(arrays, place) for place in range(9)] == [True, True, *[False] * 7]


def test_variables_and_loop_inputs_are_not_written_over(small_blocks):
    variable, x = ow.Variable(np.ones(300)), np.ones(300)
    loop = ow.jit(lambda x: ow.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, (variable + 1) * s[1] + x), (0, x)))
    assert (loop(x)[1] == 15).all()
    assert (variable.numpy() == 1).all()
    assert (x == 1).all()


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_bias_and_batch_norm_fuse_with_the_activation(small_blocks, layout, dtype):
    random = np.random.default_rng(0)
    x, statistics = random.normal(size=(2, 6, 5, 6)).astype(as_dtype(dtype)), random.random((4, 6), "f")

    def f(x, is_training=False):
        biased = ops.bias_add(x, statistics[0].astype(x.dtype), layout)
        y, *others = ops.fused_batch_norm_v3(biased, *statistics, data_format=layout, is_training=is_training)
        return ops.relu6(y), *others

    compiled = ow.jit(f, static_argnums=1)
    assert compiled.source(x).count("fused(") == 1
    assert "_kernel" not in compiled.source(x)
    for is_training in (False, True):
        for found, wanted in zip(compiled(x, is_training), f(x, is_training), strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)


@pytest.mark.filterwarnings("error")
def test_a_fused_batch_norm_is_as_quiet_as_its_kernel(small_blocks):
    def f(x, zeros):
        return ops.fused_batch_norm_v3(x, zeros, zeros, zeros, zeros, is_training=False).y

    x, zeros = np.full((2, 6, 5, 6), np.inf, "f"), np.zeros(6, "f")
    assert "fused(" in ow.jit(f).source(x, zeros)
    np.testing.assert_array_equal(ow.jit(f)(x, zeros), f(x, zeros))


def test_a_node_of_unknown_size_uses_the_executor_when_it_is_large(monkeypatch):
    runs, run = [], blocks.Plan.run
    monkeypatch.setattr(blocks.Plan, "run", lambda *arguments: runs.append(1) or run(*arguments))
    function = trace(lambda x: ops.leaky_relu(x, 0.5), [Spec(np.dtype(float), (None,))])
    for size, count in ((8, 0), (2**20, 1)):
        assert (function(np.full(size, -2.0))[0] == -1).all()
        assert len(runs) == count


@pytest.mark.skipif(not os.environ.get("OPWRIGHT_HUGE_TESTS"), reason="needs 9 GB; set OPWRIGHT_HUGE_TESTS=1")
def test_a_chain_over_more_than_2_to_the_32_elements():
    period = np.arange(-125, 126, dtype=np.int8)  # of prime length, so that an index that wrapped would show
    x = np.tile(period, 2**32 // len(period) + 1000)
    assert x.size > 2**32

    def chain(x):
        return ops.maximum(x * 3 + 1, -x) - 7

    rows = ow.jit(chain)(x).reshape(-1, len(period))
    np.testing.assert_array_equal(rows.min(0), chain(period))
    np.testing.assert_array_equal(rows.max(0), chain(period))
