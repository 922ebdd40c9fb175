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
    reads(
        after(passes.remove_dead_code, function),
        """
        f(arg: float64[2]):
          Const: bool[] = Const(True)
          Assert = Assert(Const, [arg])
          Neg: float64[2] = Neg(arg)
          return Neg
        """,
    )


def refuse_negative(x):
    return ops.raw.RaiseIf(x, x < 0, "ValueError", "it is negative")


def refuse_zero(x):
    ops.ragged_range(0.0, np.float64(1), ops.maximum(x, 0))
    return x


def twice(f, x):
    return ow.scan(lambda carry, _: (f(carry), None), x, length=2)[0]


@pytest.mark.parametrize("transform", [lambda f: f, ow.grad], ids=["value", "gradient"])
@pytest.mark.parametrize(("check", "message"), [(refuse_negative, "it is negative"), (refuse_zero, "a step is zero")])
@pytest.mark.parametrize(
    "program",
    [
        pytest.param(lambda check, x: twice(np.sin, x) + check(x), id="beside a loop"),
        pytest.param(lambda check, x: twice(lambda c: (check(c), c * 2)[1], x), id="in a loop"),
        pytest.param(lambda check, x: twice(lambda c: (check(c), c * np.exp(x))[1], x), id="beside an invariant"),
        pytest.param(lambda check, x: (twice(check, x), x * 2)[1], id="in an unused loop"),
        pytest.param(lambda check, x: ow.cond(x < 1, lambda: check(x) * 2, lambda: x), id="in a branch"),
    ],
)
def test_a_check_stays_although_its_result_is_unused(program, check, message, transform):
    function = transform(lambda x: program(check, x))
    assert ow.jit(function)(np.float64(0.5)) == pytest.approx(function(np.float64(0.5)))
    with pytest.raises(ow.OpValueError, match=message):
        ow.jit(function)(np.float64(-1))


def test_duplicates_merge_unless_stateful():
    def f(x, y):
        draws = ops.random_uniform([2], "float64"), ops.random_uniform([2], "float64")
        return x * y, y * x, x - y, y - x, x * 0.0, x * -0.0, *draws

    reads(
        after(passes.merge_duplicates, graph(f, VECTOR, VECTOR)),
        """
        f(arg: float64[2], arg_1: float64[2]):
          Const: int64[1] = Const([2])
          RandomUniform: float64[2] = RandomUniform(Const, dtype=float64)
          RandomUniform_1: float64[2] = RandomUniform(Const, dtype=float64)
          Mul: float64[2] = Mul(arg, arg_1)
          Sub: float64[2] = Sub(arg, arg_1)
          Sub_1: float64[2] = Sub(arg_1, arg)
          Const_2: float64[] = Const(0.0)
          Mul_2: float64[2] = Mul(arg, Const_2)
          Const_3: float64[] = Const(-0.0)
          Mul_3: float64[2] = Mul(arg, Const_3)
          return Mul, Mul, Sub, Sub_1, Mul_2, Mul_3, RandomUniform, RandomUniform_1
        """,
    )


def test_constants_and_known_shapes_fold():
    def f(x):
        return x * ops.exp(ops.cast(ops.size(x) - 2, float)), ops.fill(ops.shape(x) * 10**6, 0.0)

    function = after(passes.fold_constants, graph(f, VECTOR))
    reads(
        after(passes.remove_dead_code, function),
        """
        f(arg: float64[2]):
          Exp/Const: float64[] = Const(1.0)
          Mul: float64[2] = Mul(arg, Exp/Const)
          Mul_1/Const: int32[1] = Const([2000000])
          Const_2: float64[] = Const(0.0)
          Fill: float64[2000000] = Fill(Mul_1/Const, Const_2)
          return Mul, Fill
        """,
    )


def test_folding_leaves_a_failure_for_the_run():
    function = after(passes.fold_constants, graph(lambda x: ops.div(ops.size(x), 0), VECTOR))
    with pytest.raises(ow.OpError, match="division by zero"):
        function(np.ones(2))


def test_simplification_keeps_nans_infinities_and_signed_zeros():
    def f(x):
        return ops.neg(-(x * 1 - 0.0)) / 1, x * 0, x - x, x + 0.0, ops.reshape(ops.expand_dims(x, 0), [2])

    function = after(passes.simplify, graph(f, VECTOR))
    reads(
        after(passes.remove_dead_code, function),
        """
        f(arg: float64[2]):
          Const_3: float64[] = Const(0.0)
          Mul_1: float64[2] = Mul(arg, Const_3)
          Sub_1: float64[2] = Sub(arg, arg)
          Const_4: float64[] = Const(0.0)
          AddV2: float64[2] = AddV2(arg, Const_4)
          return arg, Mul_1, Sub_1, AddV2, arg
        """,
    )


def test_users_can_register_a_rewrite():
    @passes.simplifies(ops.asinh)
    def odd(node):
        negation = node.inputs[0].node
        return [-ops.asinh(negation.inputs[0])] if negation.op is ow.op_of(ops.neg) else None

    function = after(passes.simplify, graph(lambda x: ops.asinh(-x), VECTOR))
    assert op_names(after(passes.remove_dead_code, function)) == ["Asinh", "Neg"]


def test_lowering_to_chosen_ops():
    function = graph(ops.sqrt_grad, VECTOR, VECTOR)
    with pytest.raises(ow.OpValueError, match="no decomposition: Div"):
        passes.lower(function.copy(), to=[ops.mul])
    assert op_names(after(lambda f: passes.lower(f, to=[ops.sqrt_grad]), function.copy())) == ["SqrtGrad"]
    passes.lower(function, to=[ops.mul, ops.div])
    reads(
        function,
        """
        f(arg: float64[2], arg_1: float64[2]):
          SqrtGrad/Const: float64[] = Const(0.5)
          SqrtGrad/Mul: float64[2] = Mul(arg_1, SqrtGrad/Const)
          SqrtGrad/Div: float64[2] = Div(SqrtGrad/Mul, arg)
          return SqrtGrad/Div
        """,
    )


def test_inlining():
    function = graph(lambda x: -ops.partitioned_call([x], [float], ops.exp, name="call")[0], VECTOR)
    reads(
        function,
        """
        f(arg: float64[2]):
          call: float64[2] = PartitionedCall([arg], f=exp)
          Neg: float64[2] = Neg(call)
          return Neg

        exp(arg: float64[2]):
          Exp: float64[2] = Exp(arg)
          return Exp
        """,
    )
    reads(
        after(passes.inline_calls, function),
        """
        f(arg: float64[2]):
          call/Exp: float64[2] = Exp(arg)
          Neg: float64[2] = Neg(call/Exp)
          return Neg
        """,
    )


def test_cloning_lets_shape_inference_specialise_each_use():
    shared = trace(ops.exp, [ANY])

    def f(x):
        return [ops.partitioned_call([each], [float], shared)[0] for each in (x, ops.sum(x, 0))]

    function = after(passes.infer_shapes, graph(f, VECTOR).copy())
    assert [tensor.shape for tensor in function.outputs] == [None, None]
    passes.clone_functions(function)
    reads(
        after(passes.infer_shapes, function),
        """
        f(arg: float64[2]):
          Const: int64[] = Const(0)
          Sum: float64[] = Sum(arg, Const)
          PartitionedCall: float64[2] = PartitionedCall([arg], f=exp_1)
          PartitionedCall_1: float64[] = PartitionedCall([Sum], f=exp)
          return PartitionedCall, PartitionedCall_1

        exp(arg: float64[]):
          Exp: float64[] = Exp(arg)
          return Exp

        exp_1(arg: float64[2]):
          Exp: float64[2] = Exp(arg)
          return Exp
        """,
    )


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
    reads(
        after(passes.prune_signatures, function),
        """
        f(arg: float64[2], arg_1: int64[]):
          Const: int64[] = Const(0)
          StatelessWhile: int64[], float64[2], float64[2], int64[] = StatelessWhile([Const, arg, arg, arg_1], cond=while_cond, body=while_body)
          return StatelessWhile:1

        while_body(arg: int64[], arg_1: float64[2], arg_2: float64[2], captured: int64[]):
          Const: int64[] = Const(1)
          AddV2: int64[] = AddV2(arg, Const)
          Mul: float64[2] = Mul(arg_1, arg_2)
          Neg: float64[2] = Neg(arg_2)
          return AddV2, Mul, Neg, captured

        while_cond(arg: int64[], arg_1: float64[2], arg_2: float64[2], captured: int64[]):
          Less: bool[] = Less(arg, captured)
          return Less
        """,
    )


def test_unused_arguments_and_results_of_a_call_go():
    def f(x):
        return ops.partitioned_call([ops.sin(x), x], [float, float], lambda a, b: (ops.exp(a), -b))[1]

    reads(
        after(passes.prune_signatures, graph(f, VECTOR)),
        """
        f(arg: float64[2]):
          PartitionedCall: float64[2] = PartitionedCall([arg], f=function)
          return PartitionedCall

        function(arg_1: float64[2]):
          Neg: float64[2] = Neg(arg_1)
          return Neg
        """,
    )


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

    reads(
        after(passes.group, graph(f, VECTOR)),
        """
        f(arg: float64[2]):
          group_0/call: float64[2] = PartitionedCall([arg], f=group_0)
          Cos: float64[2] = Cos(group_0/call)
          group_1/call: float64[2] = PartitionedCall([group_0/call, Cos], f=group_1)
          return group_1/call

        group_1(Sin: float64[2], Cos: float64[2]):
          Mul: float64[2] = Mul(Sin, Cos) on 'a'
          return Mul

        group_0(arg: float64[2]):
          Exp: float64[2] = Exp(arg) on 'a'
          Sin: float64[2] = Sin(Exp) on 'a'
          return Sin
        """,
    )


def doubled_reshape(tensor, shape):
    return 2 * tensor.reshape(shape)


@pytest.mark.parametrize(
    ("op", "kernel", "function"),
    [
        (ops.reshape, doubled_reshape, lambda x: ops.squeeze(ops.reshape(x, [1, 2]))),
        (ops.reshape, doubled_reshape, lambda x: ops.expand_dims(ops.expand_dims(x, 0), 0)),
        (
            ops.squeeze,
            lambda x, **_: 2 * x.squeeze(),
            lambda x: ops.reshape(ops.squeeze(ops.expand_dims(x, 0)), [2, 1]),
        ),
        (ops.broadcast_to, lambda x, shape: np.full(shape, 2 * x), lambda x: ops.mul(x, ops.broadcast_to(x[0], [2]))),
        (ops.stop_gradient, np.floor, ops.stop_gradient),
        (ops.add_v2, np.subtract, lambda x: ops.bias_add(np.tile(x, (2**18, 1)), x)),
        (ops.size, lambda x, **_: 7, ops.size),
    ],
)
def test_passes_neither_skip_a_registered_kernel_nor_bring_one_in(borrowed, op, kernel, function):
    ow.register_kernel(borrowed(op))(kernel)
    x = np.array([1.5, 2.5])
    np.testing.assert_array_equal(ow.jit(function)(x), function(x))


def test_small_integers_are_folded_with_the_kernel_of_their_device(borrowed):
    ow.register_kernel(borrowed(ops.add_v2), device="saturating")(lambda x, y: np.minimum(x + y, 3))
    assert ow.jit(lambda x: ops.add_v2(ops.size(x), 5, device="saturating"))(np.ones(2)) == 3


def test_a_node_placed_on_the_cpu_is_simplified_like_any_other():
    function = graph(lambda x: ops.neg(ops.neg(x, device="/cpu:0"), device="/device:CPU:0"), VECTOR)
    assert after(passes.simplify, function).outputs[0] is function.inputs[0]
