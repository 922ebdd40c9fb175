"""Each pass alone, on before-and-after text."""

import textwrap

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from opwright.core.inference import Spec
from opwright.graph import passes
from opwright.graph.tracing import trace

VECTOR = Spec(np.dtype(float), (2,))
ANY = Spec(np.dtype(float))
COUNT = Spec(np.dtype(np.int64), ())


def graph(function, *specs):
    return trace(function, specs, "f")


def after(apply, function):
    apply(function)
    return function


def reads(function, expected):
    assert str(function) == textwrap.dedent(expected).strip()


def op_names(function):
    return [node.op.name for node in function.nodes if node.op.name != "Const"]


def control_node(function):
    return next(node for node in function.nodes if node.functions)


def counted(n, body, *state):
    return ow.while_loop(lambda s: ops.less(s[0], n), lambda s: (s[0] + 1, *body(*s[1:])), (np.int64(0), *state))[1:]


def test_dead_code_goes_but_stateful_nodes_stay():
    def f(x):
        ops.exp(x)
        ops.assert_(True, [x])
        return -x

    function = graph(f, VECTOR)
    assert op_names(function) == ["Exp", "Assert", "Neg"]
    reads(after(passes.remove_dead_code, function), """@@""")


def test_duplicates_merge_unless_stateful():
    def f(x, y):
        draws = ops.random_uniform([2], "float64"), ops.random_uniform([2], "float64")
        return x * y, y * x, x - y, y - x, x * 0.0, x * -0.0, *draws

    reads(after(passes.merge_duplicates, graph(f, VECTOR, VECTOR)), """@@""")


def test_constants_and_known_shapes_fold():
    def f(x):
        return x * ops.exp(ops.cast(ops.size(x) - 2, float)), ops.fill(ops.shape(x) * 10**6, 0.0)

    function = after(passes.fold_constants, graph(f, VECTOR))
    reads(after(passes.remove_dead_code, function), """@@""")


def test_folding_leaves_a_failure_for_the_run():
    function = after(passes.fold_constants, graph(lambda x: ops.div(ops.size(x), 0), VECTOR))
    with pytest.raises(ow.OpError, match="division by zero"):
        function(np.ones(2))


def test_simplification_keeps_nans_infinities_and_signed_zeros():
    def f(x):
        return ops.neg(-(x * 1 - 0.0)) / 1, x * 0, x - x, x + 0.0, ops.reshape(ops.expand_dims(x, 0), [2])

    function = after(passes.simplify, graph(f, VECTOR))
    reads(after(passes.remove_dead_code, function), """@@""")


def test_users_can_register_a_rewrite():
    @passes.simplifies(ops.dawsn)
    def odd(node):
        negation = node.inputs[0].node
        return [-ops.dawsn(negation.inputs[0])] if negation.op is ow.op_of(ops.neg) else None

    function = after(passes.simplify, graph(lambda x: ops.dawsn(-x), VECTOR))
    assert op_names(after(passes.remove_dead_code, function)) == ["Dawsn", "Neg"]


def test_lowering_to_chosen_ops():
    function = graph(ops.sqrt_grad, VECTOR, VECTOR)
    with pytest.raises(ow.OpValueError, match="no decomposition: Div"):
        passes.lower(function.copy(), to=[ops.mul])
    assert op_names(after(lambda f: passes.lower(f, to=[ops.sqrt_grad]), function.copy())) == ["SqrtGrad"]
    passes.lower(function, to=[ops.mul, ops.div])
    reads(function, """@@""")


def test_inlining():
    function = graph(lambda x: -ops.partitioned_call([x], [float], ops.exp, name="call")[0], VECTOR)
    reads(function, """@@""")
    reads(after(passes.inline_calls, function), """@@""")


def test_cloning_lets_shape_inference_specialise_each_use():
    shared = trace(ops.exp, [ANY])

    def f(x):
        return [ops.partitioned_call([each], [float], shared)[0] for each in (x, ops.sum(x, 0))]

    function = after(passes.infer_shapes, graph(f, VECTOR).copy())
    assert [tensor.shape for tensor in function.outputs] == [None, None]
    passes.clone_functions(function)
    reads(after(passes.infer_shapes, function), """@@""")


def test_shapes_pass_through_branches_and_loops():
    def f(x, n):
        same, longer = counted(n, lambda a, b: (-a, ops.concat_v2([b, a], 0)), x, x)
        return same, longer, ow.cond(ops.less(n, 1), lambda: same, lambda: x)

    function = graph(f, ANY, COUNT)
    assert [tensor.shape for tensor in function.outputs] == [None] * 3
    function.inputs[0].spec = Spec(np.dtype(float), (2, 3))
    assert [tensor.shape for tensor in after(passes.infer_shapes, function).outputs] == [(2, 3), (None, 3), (2, 3)]


def test_unused_loop_variables_go():
    function = graph(lambda x, n: counted(n, lambda a, b, c: (a * b, -b, ops.exp(c)), x, x, x)[0], VECTOR, COUNT)
    reads(after(passes.prune_signatures, function), """@@""")


def test_unused_arguments_and_results_of_a_call_go():
    def f(x):
        return ops.partitioned_call([ops.sin(x), x], [float, float], lambda a, b: (ops.exp(a), -b))[1]

    reads(after(passes.prune_signatures, graph(f, VECTOR)), """@@""")


def test_invariants_are_hoisted_but_not_out_of_a_loop_that_never_runs():
    function = graph(lambda x, n, i: counted(n, lambda a: (a * ops.gather_v2(x, i, 0),), x), VECTOR, COUNT, COUNT)
    entered = control_node(after(passes.hoist_invariants, function)).attrs["then_branch"]
    assert op_names(entered) == ["GatherV2", "StatelessWhile"]
    assert op_names(control_node(entered).attrs["body"]) == ["AddV2", "Mul"]
    x = np.array([2.0, 3.0])
    np.testing.assert_array_equal(function(x, 2, 1)[0], x * 9)
    np.testing.assert_array_equal(function(x, 0, 99)[0], x)


@pytest.mark.parametrize("writes", [False, True])
def test_a_read_is_hoisted_only_if_the_loop_does_not_write(writes):
    handle = ops.var_handle_op("float64", [2])

    def body(a):
        product = a * ops.read_variable_op(handle, "float64")
        if writes:
            ops.assign_variable_op(handle, product)
        return (product,)

    node = control_node(after(passes.hoist_invariants, graph(lambda x, n: counted(n, body, x), VECTOR, COUNT)))
    loop = node if writes else control_node(node.attrs["then_branch"])
    assert ("ReadVariableOp" in op_names(loop.attrs["body"])) == writes


def test_grouping_by_device_makes_no_cycle():
    def f(x):
        first = ops.sin(ops.exp(x, device="a"), device="a")
        return ops.mul(first, ops.cos(first), device="a")

    reads(after(passes.group, graph(f, VECTOR)), """@@""")
