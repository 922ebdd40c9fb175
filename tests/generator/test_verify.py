"""`opwright verify` passes right definitions, and catches each fault planted in one."""

import re
import warnings

import pytest
import yaml

import opwright as ow
from opwright.testing import Status, op_tests, verify_op

REAL = {"type": "dtype", "allowed": ["float32", "float64"]}
UNARY = {"summary": "An op.", "inputs": {"x": "T"}, "outputs": {"y": "T"}, "attrs": {"T": REAL}}
SQUARE = UNARY | {"traits": ["elementwise"], "kernel": "x * x", "derivative": {"x": "2 * x"}}
PRODUCT = UNARY | {
    "inputs": {"a": "T", "b": "T"},
    "attrs": {"T": {"type": "dtype", "allowed": ["floating", "complex"]}},
    "traits": ["elementwise", "commutative"],
    "kernel": "a * b",
    "gradient": {"a": "unbroadcast(grad * conj(b), a)", "b": "unbroadcast(grad * conj(a), b)"},
}
OUTER = PRODUCT | {
    "traits": [],
    "requires": {"rank(a) == 1 and rank(b) == 1": "both inputs must be vectors"},
    "shape": "shape(a) + shape(b)",
    "kernel": "np.outer(a, b)",
    "gradient": {"a": "Sum(grad * conj(b), 1)", "b": "Sum(grad * ExpandDims(conj(a), 1), 0)"},
}
RUNNING_SUM = UNARY | {
    "requires": {"rank(x) >= 1": "x needs an axis"},
    "kernel": "np.cumsum(x, -1)",
    "gradient": {"x": "Cumsum(grad, -1, reverse=True)"},
}
SCALED = SQUARE | {"attrs": {"T": REAL, "k": {"type": "float", "default": 1.0}}, "kernel": "k * x * x"}
MODES = {"T": REAL, "mode": {"type": "string", "allowed": ["a", "b", "c", "d"], "default": "a"}}
RECTIFIER = SQUARE | {"kernel": "np.maximum(x, 0)", "derivative": {"x": "Cast(x > 0, T)"}}
IN_FLOAT32 = {"attrs": {"T": {"type": "dtype", "allowed": ["float32"]}}}
OF_A_LIST = {
    "summary": "An op.",
    "inputs": {"v": "variant"},
    "outputs": {"y": "float64"},
    "kernel": "3 * v.items.get(0)",
    "gradient": {"v": "TensorListSetItem(ZerosLike(v), 0, 3 * grad)"},
    "samples": "by_hand:one_list",
}
OF_A_VARIABLE = OF_A_LIST | {
    "inputs": {"v": "resource"},
    "traits": ["stateful"],
    "kernel": "3 * v.read(v.contents.dtype)",
    "gradient": {"v": "3 * grad"},
    "samples": "by_hand:one_variable",
}
NOISY = UNARY | {
    "attrs": {"T": REAL, "seed": {"type": "int", "default": 0}},
    "traits": ["stateful"],
    "decomposition": "x * RandomUniform(Shape(x), T, seed)",
    "gradient": {"x": "grad * y / x"},
    "samples": [{"x": {"shape": [3], "range": [1, 2]}, "seed": 5}],
}
FED = {
    "summary": "An op.",
    "outputs": {"y": "float64"},
    "attrs": {"size": {"type": "int"}},
    "shape": "(size, size)",
    "kernel": "by_hand:unfed",
    "samples": "by_hand:square_feed",
}

HAND_WRITTEN = """
import itertools
import numpy as np
import opwright as ow
from opwright.testing import Fed
from opwright_ops import raw

calls = itertools.count()

def in_place(x):
    x *= x
    return x

def counting(x):
    return x + next(calls)

def crashing(x):
    return x.square()

def only_a(grad, b):
    return {"a": -grad * b}

def one_list(rng, dtype):
    yield {"v": raw.TensorListFromTensor(rng.uniform(1, 2, (2, 3)), [3])}

def one_variable(rng, dtype):
    yield {"v": ow.Variable(rng.uniform(1, 2, 3)).handle}

def twice_unless_traced(grad, x):
    return {"x": raw.Mul(grad, x) * (3 if "Tensor" in repr(x) else 2)}

def one_sample(rng, dtype):
    yield {"x": rng.uniform(1, 2, 3).astype(dtype)}

def unfed(size):
    raise ValueError("feed it")

def square_feed(rng, dtype):
    yield Fed({"size": 2}, [np.eye(2)], misfits=[[np.eye(3)]])

def writing(x):
    open("litter", "w").close()
    print("noise")
    return x * x
"""

BOXES = """
import my_ops
from opwright.core.dtypes import VARIANT
from opwright.core.tracers import Handle
from opwright.testing import Packing, packing_of

class Box(Handle):
    dtype, contents = VARIANT, None

    def __init__(self, array):
        self.array = array

packing_of.register(Box, lambda _: Packing(lambda box: [my_ops.unbox(box)], lambda arrays: my_ops.box(arrays[0])))

def samples(rng, dtype):
    yield {"box": Box(rng.normal(size=3))}
"""


def without(definition, field):
    return {key: value for key, value in definition.items() if key != field}


@pytest.fixture
def build(project):
    def build(definition, **others):
        project.write("by_hand.py", HAND_WRITTEN)
        library = {"category": "demo", "ops": {"Demo": definition, **others}}
        return project.build(yaml.safe_dump(library, sort_keys=False)).demo

    return build


RIGHT = {
    "a seeded draw": NOISY,
    "a fed result": FED,
    "elementwise": SQUARE,
    "broadcasting and complex": PRODUCT,
    "constrained ranks": OUTER,
    "a decomposition": without(without(SCALED, "kernel"), "derivative") | {"decomposition": "x * Sigmoid(k * x)"},
    "a narrow domain": SQUARE | {"kernel": "np.arccosh(x)", "derivative": {"x": "1 / Sinh(y)"}},
    "a kink in float32": RECTIFIER | IN_FLOAT32,
    "a sample on the kink": RECTIFIER | {"samples": [{"x": [0.0, 1.0]}]},
    "a surrogate": SQUARE | {"traits": ["elementwise", "surrogate_gradient"], "kernel": "np.round(x)"},
    "a step function": without(SQUARE, "derivative") | {"kernel": "np.floor(x)", "gradient": "none"},
    "a count held in a float": without(PRODUCT, "traits")
    | {
        "attrs": {"T": REAL},
        "kernel": "np.where(b == np.round(b), a * b, nan)",
        "gradient": {"a": "grad * b", "b": "none"},
        "samples": [{"a": {"shape": [2]}, "b": [1.0, 3.0]}],
    },
    "a samples function": SQUARE | {"samples": "by_hand:one_sample"},
    "a tensor list": OF_A_LIST,
    "a variable": OF_A_VARIABLE,
    "a rounded example": SQUARE | {"examples": [{"args": {"x": 1.111}, "returns": 1.234}]},
    "shapes that only an example shows": RUNNING_SUM
    | {
        "requires": {"shape(x) == (1, 7)": "x must be 1 by 7"},
        "examples": [{"args": {"x": [[1, 0, 0, 0, 0, 0, 1]]}, "returns": [[1, 1, 1, 1, 1, 1, 2]]}],
    },
}


@pytest.mark.parametrize("definition", RIGHT.values(), ids=RIGHT)
def test_a_right_op_passes_with_nothing_unchecked(build, definition):
    function = build(definition)
    for seed in range(2):
        report = verify_op(function, seed)
        assert (report.status, str(report)) == (Status.PASSED, "")


def with_gradient_of_b(formula):
    return PRODUCT | {"gradient": PRODUCT["gradient"] | {"b": formula}}


# Each with the check that must fail, and part of its message.
PLANTED = {
    "a wrong sign": (SQUARE | {"derivative": {"x": "-2 * x"}}, "gradient", "order 1"),
    "a wrong sign in float32": (SQUARE | IN_FLOAT32 | {"derivative": {"x": "-2 * x"}}, "gradient", "order 1"),
    "a slightly wrong factor": (SQUARE | {"derivative": {"x": "2.001 * x"}}, "gradient", "order 1"),
    "a wrong rule for negatives": (SQUARE | {"derivative": {"x": "2 * Abs(x)"}}, "gradient", "order 1"),
    "a wrong rule past a threshold": (RECTIFIER | {"kernel": "np.clip(x, 0, 6)"}, "gradient", "order 1"),
    "a missing conjugate": (with_gradient_of_b("unbroadcast(grad * a, b)"), "gradient", "input 1 is `b`"),
    "a missing un-broadcast": (with_gradient_of_b("grad * conj(a)"), "gradient", "unbroadcast"),
    "a missing un-broadcast that samples hide": (
        with_gradient_of_b("grad * conj(a)") | {"samples": [{"a": {"shape": [3]}, "b": {"shape": [3]}}]},
        "gradient",
        "unbroadcast",
    ),
    "a wrong second derivative": (SQUARE | {"derivative": {"x": "2 * StopGradient(x)"}}, "gradient", "order 2"),
    "a false zero gradient": (with_gradient_of_b("none"), "gradient", "is 0, but"),
    "a rule that ignores an attr": (SCALED, "gradient", "order 1"),
    "a rule that ignores one mode": (
        SQUARE | {"attrs": MODES, "kernel": "x * x * (2 if mode == 'd' else 1)"},
        "gradient",
        "order 1",
    ),
    "a wrong rule beside a missing one": (
        OUTER
        | {
            "kernel": "a * b",
            "shape": "shape(a)",
            "requires": {"shape(a) == shape(b)": "shapes must match"},
            "gradient": "by_hand:only_a",
        },
        "gradient",
        "input 0 is `a`",
    ),
    "a wrong rule for a list": (OF_A_LIST | {"kernel": "3 * v.items.get(1)"}, "gradient", "order 1"),
    "a wrong rule for a variable": (OF_A_VARIABLE | {"gradient": {"v": "grad"}}, "gradient", "order 1"),
    "a rule that is wrong in graphs": (
        without(SQUARE, "derivative") | {"gradient": "by_hand:twice_unless_traced"},
        "jit of gradient",
        "by jit",
    ),
    "a result that changes under jit": (SQUARE | {"kernel": "by_hand:counting"}, "jit", "by jit"),
    "a wrong shape rule": (OUTER | {"shape": "shape(b) + shape(a)"}, "shape rule", "but the kernel returns"),
    "a shape rule that is right for square matrices": (
        without(OUTER, "gradient")
        | {
            "requires": {"rank(a) == rank(b) == 2 and shape(a)[1] == shape(b)[0]": "the matrices must fit"},
            "kernel": "a @ b",
            "shape": "shape(a)",
        },
        "shape rule",
        "but the kernel returns",
    ),
    "a kernel that writes to its input": (SQUARE | {"kernel": "by_hand:in_place"}, "inputs unmodified", "`x`"),
    "a kernel that crashes": (SQUARE | {"kernel": "by_hand:crashing"}, "kernel", "AttributeError"),
    "a wrong gradient of a draw": (NOISY | {"gradient": {"x": "grad"}}, "gradient", "reverse mode"),
    "a feed that does not fit": (FED | {"shape": "(size,)"}, "feeding", "does not fit"),
    "a misfit that is taken": (FED | {"shape": "(None, None)"}, "feeding", "[(3, 3)]"),
    "no need of a feed": (FED | {"kernel": "np.eye(size)"}, "feeding", "shapes []"),
    "hidden state": (SQUARE | {"kernel": "by_hand:counting"}, "repeatability", "stateful"),
    "a dtype that does not work": (
        SQUARE | {"attrs": {"T": {"type": "dtype", "allowed": ["float64", "string"]}}},
        "dtypes",
        "T allows string",
    ),
    "a wrong decomposition": (SQUARE | {"decomposition": "x * Abs(x)"}, "decomposition", "by the kernel"),
    "a false elementwise": (RUNNING_SUM | {"traits": ["elementwise"]}, "trait elementwise", "alone"),
    "a false commutative": (PRODUCT | {"kernel": "a - b"}, "trait commutative", "swapped"),
    "a false batchwise": (
        RUNNING_SUM | {"traits": ["batchwise"], "kernel": "np.cumsum(x, 0)"},
        "trait batchwise",
        "a loop",
    ),
    "a false quiet": (
        # Its result overflows after the kernel, on the way to the declared dtype.
        UNARY | {"outputs": {"y": "float32"}, "traits": ["elementwise", "quiet"], "kernel": "x * 1e37"},
        "trait quiet",
        "overflow",
    ),
    "a wrong batching rule": (RUNNING_SUM | {"batching": "Cumsum(x, 0)"}, "vmap", "a loop"),
    "an impossible sample": (OUTER | {"samples": [{"a": {"shape": [2, 2]}}]}, "samples", "must be vectors"),
    "a wrong example": (SQUARE | {"examples": [{"args": {"x": [3.0]}, "returns": [9.01]}]}, "example", "9.01"),
    "an example of the wrong shape": (
        SQUARE | {"examples": [{"args": {"x": [3.0]}, "returns": 9.0}]},
        "example",
        "float64[1]",
    ),
    "an example of the wrong dtype": (
        SQUARE | {"examples": [{"args": {"x": 3.0}, "returns": {"value": 9.0, "dtype": "float32"}}]},
        "example",
        "float32[]",
    ),
    "a wrong doctest": (SQUARE | {"examples": [{"doctest": ">>> float(demo(3.0))\n8.0"}]}, "doctest", "'9.0'"),
}


@pytest.mark.parametrize(("definition", "check", "words"), PLANTED.values(), ids=PLANTED)
def test_a_planted_fault_is_caught(build, definition, check, words):
    report = verify_op(build(definition))
    assert report.status is Status.FAILED
    assert words in {failure.check: failure.message for failure in report.failures}[check]


def test_a_shape_rule_must_take_unknown_sizes(build, project):
    project.write("rules.py", "def same(x):\n    return tuple(s if isinstance(s, int) else 1 for s in x.shape)\n")
    (failure,) = verify_op(build(RUNNING_SUM | {"shape": "rules:same"})).failures
    assert failure.check == "shape rule"
    assert "?" in failure.message


@pytest.mark.parametrize("fault", ["a missing conjugate", "a missing un-broadcast", "a wrong second derivative"])
def test_the_printed_call_fails_in_the_same_way_when_pasted(build, project, fault):
    build(PLANTED[fault][0])
    heading, _, *code, _, totals = project.run("verify", "my_ops", status=1).output.splitlines()
    assert heading.startswith("a.yaml:3: Demo: FAILED gradient: ")
    assert totals == "0 passed, 1 failed"
    with pytest.raises((ow.GradientMismatchError, ow.OpError)) as caught:
        exec("\n".join(code), {})  # noqa: S102
    assert str(caught.value) in heading


@pytest.mark.parametrize(
    "definition",
    [
        SQUARE | {"requires": {"shape(x) == (17, 19)": "x must be 17 by 19"}},
        SQUARE | {"kernel": "np.log(x - 100)"},
    ],
    ids=["no shape is valid", "no value is in the domain"],
)
def test_an_op_with_no_valid_sample_does_not_pass(build, project, definition):
    build(definition)
    output = project.run("verify", "my_ops", status=1).output
    assert "a.yaml:3: Demo: not checked: " in output
    assert output.endswith("0 passed, 0 failed, 1 unchecked\n")


def test_stubs_and_missing_kernels_are_listed_and_fail_only_when_strict(build, project):
    build(without(SQUARE, "derivative"), Later=UNARY | {"kernel": "none", "gradient": "none"})
    output = project.run("verify", "my_ops").output
    assert "Demo: gradient stub for `x`" in output
    assert "Later: not checked: it has no kernel" in output
    assert output.endswith("1 passed, 0 failed, 1 without a kernel; 1 gradient stub\n")
    project.run("verify", "my_ops", "demo", "--strict", status=1)


def test_a_rule_that_calls_a_stub_is_still_checked_to_first_order(build):
    twice = without(SQUARE, "derivative") | {"kernel": "2 * x"}
    report = verify_op(build(SQUARE | {"derivative": {"x": "Twice(x)"}}, Twice=twice))
    assert report.status is Status.PASSED
    assert report.gaps == ["second derivatives for `x`: Twice has no gradient for its input `x`"]
    assert verify_op(build(SQUARE | {"derivative": {"x": "-Twice(x)"}}, Twice=twice)).status is Status.FAILED


def test_a_registered_gradient_is_checked_once_its_module_is_imported(build, project):
    build(without(SQUARE, "derivative"))
    project.write(
        "mine.py", "import my_ops, opwright\nopwright.register_gradient(my_ops.demo)(lambda grad: {'x': grad})"
    )
    assert "FAILED gradient" in project.run("verify", "my_ops", "--import=mine", status=1).output


def test_an_op_on_handles_with_only_a_doctest_is_counted_apart(build):
    doctest = ">>> import opwright_ops\n>>> demo(opwright_ops.var_handle_op('float32', [])).item()\n1"
    definition = {"summary": "An op.", "inputs": {"v": "resource"}, "outputs": {"y": "int32"}, "kernel": "1"}
    assert verify_op(build(definition | {"examples": [{"doctest": doctest}]})).status is Status.EXAMPLES_ONLY
    assert verify_op(build(definition)).status is Status.UNCHECKED


def test_verifying_leaves_no_file_output_or_warning_filter(build, project, capsys):
    function, filters = build(SQUARE | {"kernel": "by_hand:writing"}), list(warnings.filters)
    assert verify_op(function).status is Status.PASSED
    assert not (project.root / "litter").exists()
    assert capsys.readouterr().out == ""
    assert warnings.filters == filters


def test_draws_depend_on_the_seed_alone(build):
    function = build(PLANTED["a wrong sign"][0])
    assert str(verify_op(function)) == str(verify_op(function)) != str(verify_op(function, seed=1))


def test_the_pytest_test_has_one_case_per_op_and_fails_with_the_report(build):
    function = build(PLANTED["a wrong sign"][0], Square=SQUARE)
    test = op_tests("my_ops")
    (mark,) = test.pytestmark
    assert mark.kwargs["ids"] == ["Demo", "Square"]
    test(mark.args[1][1])
    with pytest.raises(pytest.fail.Exception, match=re.escape("a.yaml:3: Demo: FAILED gradient")):
        test(function.op)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["no_such_package"], "cannot import no_such_package"),
        (["json"], "not a package that `generate` wrote"),
        (["./my_ops"], "not an import name"),
        (["opwright_ops", "Matmul"], "did you mean `MatMul`?"),
    ],
)
def test_wrong_usage(project, arguments, words):
    assert words in project.run("verify", *arguments, status=2).stderr


def test_a_handle_of_ones_own_is_differentiated_once_it_has_a_packing(build, project):
    project.write("boxes.py", BOXES)
    box = {"summary": "An op.", "inputs": {"x": "float64"}, "outputs": {"box": "variant"}, "kernel": "boxes:Box"}
    unbox = {"summary": "An op.", "inputs": {"box": "variant"}, "outputs": {"x": "float64"}, "kernel": "box.array"}
    others = {"Box": box | {"gradient": {"x": "Unbox(grad)"}}, "Unbox": unbox | {"gradient": {"box": "Box(grad)"}}}
    tripled = unbox | {"kernel": "3 * box.array", "gradient": {"box": "Box(2 * grad)"}, "samples": "boxes:samples"}
    report = verify_op(build(tripled, **others))
    assert [(failure.check, "order 1" in failure.message) for failure in report.failures] == [("gradient", True)]
