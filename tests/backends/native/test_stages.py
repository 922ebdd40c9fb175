"""Each stage of the compiler, by its result."""

import sys

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.backends.native import loops, partitioning, stages
from opwright.backends.native.fusion import find_stored
from opwright.backends.native.llvm.builder import Builder, Operand
from opwright.backends.native.llvm.processor import Processor
from opwright.backends.native.ordering import reorder
from opwright.backends.native.text import format_schedule
from opwright.backends.numpy import compiler
from opwright.backends.primitives import build
from tests.backends.native.programs import make_program
from tests.backends.native.random_programs import draw_program

AVX2 = Processor("x86_64-unknown-linux-gnu", "haswell", "+avx,+avx2,+fma")
VECTOR, MATRIX = np.ones(100), np.ones((300, 300))


def simplify(function, *arguments):
    graph = compiler.copy_and_inline(ow.jit(function).graph(*arguments))
    compiler.simplify_fully(graph)
    return graph


def reduce(function, *arguments):
    return stages.to_primitives(simplify(function, *arguments))


def schedule(function, *arguments):
    return stages.to_loops(reduce(function, *arguments), AVX2)


def find(kind, schedule):
    return [statement for statement in loops.walk(schedule.statements) if isinstance(statement, kind)]


def repeat(step, x, passes):
    return ow.while_loop(lambda s: s[0] < passes, lambda s: (s[0] + 1, step(s[1], s[0])), (np.int64(0), x))[1]


def test_primitives_print():
    assert str(reduce(lambda x: ops.sum(ops.exp(x), 0), VECTOR)).splitlines()[0] == "block(v0: float64[100]):"
    program = make_program(lambda x: [build.reduce(np.add, build.ufunc(np.exp, x), [0])], VECTOR)
    assert str(program).splitlines()[1:] == [
        "  v1: float64[100] = ufunc(v0, function=exp)",
        "  v2: float64[] = reduce(v1, function=add, axes=(0,))",
        "  return v2",
    ]


def test_every_kind_of_statement_prints():
    seen = set()
    for seed in range(40):
        function, arguments, _ = draw_program(seed)
        for program in partitioning.partition(simplify(function, *arguments)).programs.values():
            assert "block(" in str(program)
            scheduled = stages.to_loops(program, AVX2)
            statements = list(loops.walk(scheduled.statements))
            assert len(format_schedule(scheduled).splitlines()) > len(statements)
            seen.update(map(type, statements))
    assert seen == set(loops.Statement.__args__)


def test_partitioning_leaves_out_only_what_does_not_reduce():
    graph = simplify(lambda x: np.exp(ops.svd(x + 1)[0]) * 2, np.eye(3))
    programs, left_out = partitioning.partition(graph)
    assert [node.op.name for node in left_out] == ["Svd"]
    assert len(programs) == 2


def test_ordering_hoists_what_cannot_fail_and_drops_what_is_unused():
    def compute(x):
        build.ufunc(np.cos, x)
        test, body = build.Block(), build.Block()
        test.results = [test.build(build.ufunc, np.less, test.add_parameter(x.dtype, ()), 9)]
        state = body.add_parameter(x.dtype, ())
        step = body.build(lambda: build.guard(build.ufunc(np.exp, x), build.ufunc(np.less, x, 5)))
        body.results = [body.build(build.ufunc, np.add, state, step)]
        return build.loop([x], test, body)

    reorder(program := make_program(compute, np.float64(0)))
    [loop] = [value for value in program.values if value.blocks]
    assert [value.primitive for value in loop.blocks[1].values] == ["guard", "ufunc"]
    assert {value.params.get("function") for value in program.values} == {np.exp, np.less, None}


def test_fusion_stores_a_costly_value_only_if_it_is_read_many_times():
    def list_stored(function):
        return {value.params.get("function") for value in find_stored(reduce(function, VECTOR, MATRIX[:100, :100]))}

    assert np.exp not in list_stored(lambda x, y: np.sum(np.exp(x)[::-1] * x))
    assert np.exp in list_stored(lambda x, y: np.exp(x) * y)


def test_a_layer_is_one_kernel_tiled_in_registers_and_shared_among_threads():
    [kernel] = find(loops.Kernel, schedule(lambda x: ops.relu(x @ MATRIX + MATRIX[0]), MATRIX))
    assert sorted(axis.lanes for axis in kernel.axes) == [1, 4]
    assert 8 <= np.prod([axis.copies for axis in kernel.axes]) <= AVX2.registers
    assert kernel.shared_axes


def test_small_work_is_not_shared():
    [kernel] = find(loops.Kernel, schedule(lambda x: x + 1, VECTOR))
    assert not kernel.shared_axes


def test_temporaries_that_are_not_needed_together_share_memory():
    def chain(x):
        for _ in range(10):
            x = np.cumsum(x, 0)
        return x

    assert MATRIX.nbytes <= schedule(chain, MATRIX).workspace_bytes <= 2 * MATRIX.nbytes


def test_a_loop_updates_its_state_in_place():
    scheduled = schedule(
        lambda x, n: repeat(lambda x, i: ops.tensor_scatter_add(x, i[None, None], x[i][None]), x, n), MATRIX, 5
    )
    [loop] = find(loops.Loop, scheduled)
    assert all(each.source.nbytes < MATRIX.nbytes for each in loops.walk(loop.body) if isinstance(each, loops.Copy))


@pytest.mark.parametrize("reads_old_list", [False, True])
def test_a_list_is_copied_only_if_its_old_items_are_still_read(reads_old_list):
    def function(x, index):
        old = ops.tensor_list_from_tensor(x, np.int32([]))
        new = ops.tensor_list_set_item(old, index, x[0])
        later = ops.cast(ops.tensor_list_get_item(new, 1, -1, "float64"), "int32")
        return ops.tensor_list_get_item(old if reads_old_list else new, later, -1, "float64")

    actions = [each.action for each in find(loops.ListAction, schedule(function, VECTOR, np.int32(1)))]
    assert actions.count("copy") == reads_old_list


def test_the_builder_places_an_instruction_once_and_outside_the_loops_that_it_does_not_need():
    b, x = Builder({}), Operand("i64", "%x")
    with b.loop(0, 9) as counter:
        product = b.binary("mul", x, 3)
        assert b.binary("mul", x, 3) == product
        b.binary("xor", product, counter)
    text = b.finish("void @f(i64 %x)")
    assert text.count("mul") == 1
    assert text.index("mul") < text.index("phi") < text.index("xor")


def add_chain(x, count):
    for step in range(count // 2):
        x = np.sin(x) + float(step)
    return x


def add_reductions(x, count):
    for _ in range(count // 4):
        x = x / np.sum(x[::-1])
    return x


def add_loops(x, count):
    for _ in range(count // 20):
        x = repeat(lambda x, i: np.cumsum(x), x, np.int64(3))
    return x


def add_numpy_nodes(x, count):
    for _ in range(count // 20):
        x = ops.lgamma(np.sort(x)) + 1
    return x


@pytest.mark.parametrize("grow", [add_chain, add_reductions, add_loops, add_numpy_nodes])
def test_compiling_takes_work_in_proportion_to_the_graph(grow):
    def count_calls(count):
        function, calls = ow.jit(lambda x: grow(x, count), backend="native"), iter(range(2**62))
        function.graph(VECTOR)
        sys.setprofile(lambda *_: next(calls))
        try:
            function.explain(VECTOR)
        finally:
            sys.setprofile(None)
        return next(calls)

    count_calls(20)
    assert count_calls(800) < 4.6 * count_calls(200)


@pytest.mark.parametrize("is_in_loop", [False, True])
def test_a_long_graph_is_compiled_in_parts(monkeypatch, is_in_loop):
    def compute(x):
        return repeat(lambda x, _: add_chain(x, 200), x, np.int64(2)) if is_in_loop else add_chain(x, 200)

    monkeypatch.setattr(partitioning, "_MOST_NODES", 50)
    monkeypatch.setattr(partitioning, "_MOST_NESTED_NODES", 100)
    function = ow.jit(compute, backend="native")
    np.testing.assert_allclose(function(VECTOR), compute(VECTOR))
    assert function.source(VECTOR).count("define i32 @main") >= 4
