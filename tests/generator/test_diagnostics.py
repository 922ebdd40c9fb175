"""Each fault is reported once, at its place, with the way out."""

import pytest

OP = {"summary": "Scales.", "inputs": "{x: T}", "outputs": "{y: T}", "attrs": "{T: dtype}", "kernel": "x"}


def op(name="Scale", **fields):
    return f"  {name}:\n" + "".join(f"    {key}: {text}\n" for key, text in (OP | fields).items() if text is not None)


# `§` marks the place of the one fault.
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"summary": None, "§sumary": "Scales."}, "unknown field `sumary`; did you mean `summary`?"),
        ({"inputs": None, "§input": "{x: T}"}, "did you mean `inputs`?"),
        ({"inputs": None, "§operands": "{x: T}"}, "unknown field `operands`"),
        ({"attrs": None, "§attributes": "{T: dtype}", "inputs": "{x: int32}", "outputs": "{y: int32}"}, "`attrs`"),
        ({"inputs": "{x: §flaot32}", "gradient": "{x: grad}"}, "unknown dtype `flaot32`; did you mean `float32`?"),
        ({"inputs": "{x: {§tpye: T}}"}, "did you mean `type`?"),
        ({"attrs": "{T: §dtyp}"}, "did you mean `dtype`?"),
        ({"attrs": "{T: {type: dtype, allowed: [§floatng], default: float32}}"}, "did you mean `floating`?"),
        ({"attrs": "{T: dtype, n: {type: int, default: §1.5}}", "kernel": "x * n"}, "expected an integer"),
        ({"attrs": "{T: dtype, n: {type: list§[int]}}"}, 'quote it: "list[int]"'),
        ({"attrs": "{T: dtype, §x: int}"}, "`x` is used twice; also at defs/a.yaml:4:14"),
        ({"traits": "[§elementwize]", "derivative": "{x: 1}"}, "did you mean `elementwise`?"),
        ({"derivative": "{x: §1}"}, "`derivative` is for ops with the trait `elementwise`"),
        ({"gradient": "{§z: grad}"}, "unknown input `z`"),
        ({"gradient": "{x: §Mul(grad, y)}"}, 'quote it: x: "Mul(grad, y)"'),
        ({"gradient": '{x: "§Mull(grad, y)"}'}, "did you mean `Mul`?"),
        ({"gradient": "{x: §Mul(grad)}"}, "lacks `y`"),
        ({"gradient": '{x: "§Neg(grad, y)"}'}, "too many arguments"),
        ({"gradient": '{x: "Mul(grad, §yy=y)"}'}, "no parameter `yy`; did you mean `y`?"),
        ({"gradient": "{x: §grad.z}"}, "has no output `z`"),
        ({"shape": "§np.shape(x)"}, "`np` cannot be used here"),
        ({"gradient": "{x: grad if §x else grad}"}, "cannot depend on an array's value"),
        ({"kernel": "§Exp(x)"}, "can call an op such as `Exp`"),
        ({"kernel": "x + §xx"}, "unknown name `xx`; did you mean `x`?"),
        ({"kernel": "x +\n      x *\n      §xx"}, "unknown name"),
        ({"kernel": "|  # x = x\n      a = x\n\n      b = a + §xx\n      b"}, "unknown name"),
        ({"kernel": ">-\n      x +\n      §xx"}, "unknown name"),
        ({"kernel": "&x_anchor x + §xx"}, "unknown name"),
        ({"kernel": '"n = x\\n§nn"'}, "unknown name"),
        ({"kernel": "\"len('\\u00e9 日本') + §xx\""}, "unknown name"),
        ({"kernel": "'len(''a'') + §xx'"}, "unknown name"),
        ({"kernel": "|\n      a = x\n      a + §* 2"}, "invalid formula"),
        ({"kernel": "x §+"}, "invalid formula"),
        ({"kernel": '"§*x"'}, "invalid formula"),
        ({"kernel": "§len(x, y=np.e)"}, "`len` takes 1 argument"),
        ({"kernel": "§x is 1"}, "invalid formula"),
        ({"kernel": "§x.__class__"}, "private name"),
        ({"kernel": '§__import__("os")'}, "unknown function"),
        ({"kernel": "§0x" + "f" * 4000}, "too large"),
        ({"inputs": "{in: T}", "kernel": "2 * §in"}, "`in` is `in_` in formulas"),
        ({"shape": '[null, "1", 2 * §nn]'}, "unknown name"),
        ({"shape": "§x"}, "use its `shape(...)`"),
        ({"requires": "{§rnak(x) == 1: a vector}"}, "did you mean `rank`?"),
        ({"examples": "[{args: {§xx: 1}, returns: 1}]"}, "did you mean `x`?"),
        ({"summary": "§!include other.yaml"}, "YAML tags"),
        ({"summary": "Scales§: twice."}, "quote text that holds `: `"),
        ({"kernel": '§"x'}, "invalid YAML"),
        ({"kernel": "x\n    §kernel: x"}, "`kernel` is given twice; first at defs/a.yaml:7:5"),
        ({"kernel": "§*nowhere"}, "no anchor `&nowhere`"),
    ],
)
def test_one_fault_gives_one_message_at_its_place(project, fields, expected):
    before, after = ("ops:\n" + op(**fields)).split("§")
    project.write("defs/user.yaml", "ops:\n" + op("User", kernel=None, decomposition="Scale(x)"))
    [fault] = project.faults(before + after)
    assert fault.startswith(f"defs/a.yaml:{before.count(chr(10)) + 1}:{len(before) - before.rfind(chr(10))}: ")
    assert expected in fault


def test_the_source_line_is_shown_with_a_caret(project):
    project.write("defs/a.yaml", "ops:\n" + op(kernel="len('日本') + xx"))
    assert project.generate(status=1).stderr == (
        "defs/a.yaml:7:25: unknown name `xx`; did you mean `x`?\n"
        "    7 |     kernel: len('日本') + xx\n"
        "      |                           ^\n"
    )


def test_long_lines_and_control_characters_do_not_reach_the_terminal(project):
    project.write("defs/a.yaml", "ops:\n" + op(traits='"\\e[2J' + "a" * 100_000 + '"'))
    errors = project.generate(status=1).stderr
    assert len(errors) < 1000
    assert "\\x1b[2J" in errors


def test_all_faults_come_in_one_run_and_in_order(project):
    project.write("defs/b.yaml", "ops: {")
    faults = project.faults(
        "ops:\n"
        + op("One", outputs="{y: flaot32}", kernel="xx", gradeint="{x: Negg(grad)}")
        + op("Two", kernel="aa + bb")
        + op("Three", summary=None)
    )
    expected = ["`flaot32`", "`xx`", "`gradeint`", "`Negg`", "`aa`", "`bb`", "needs a `summary`", "b.yaml"]
    assert all(word in fault for word, fault in zip(expected, faults, strict=True))


def test_a_fault_in_a_shared_anchor_is_reported_once(project):
    [fault] = project.faults("shared: &a {summary: A., kernel: nope}\nops: {One: *a, Two: *a}")
    assert "`nope`" in fault


def test_an_op_defined_twice_has_both_places(project):
    project.write("defs/b.yaml", "\nops:\n" + op())
    assert project.faults("ops:\n" + op()) == ["defs/b.yaml:3:3: `Scale` is defined twice; first at defs/a.yaml:2:3"]


def test_two_ops_cannot_have_one_python_name(project):
    assert project.faults("ops:\n" + op("Conv2D") + op("Conv2d")) == [
        "defs/a.yaml:8:3: `Conv2d` and `Conv2D` (defs/a.yaml:2:3) have one Python name, `conv2d`"
    ]


def test_each_cycle_of_decompositions_is_named(project):
    calls = {"A": "B(x)", "B": "A(x)", "C": "C(x)", "D": "A(x)"}
    faults = project.faults("ops:\n" + "".join(op(name, decomposition=call) for name, call in calls.items()))
    assert [fault.rpartition(": ")[2] for fault in faults] in (["A -> B -> A", "C -> C"], ["B -> A -> B", "C -> C"])


def test_an_inferred_attr_in_a_sample_points_to_the_inputs(project):
    [message] = project.faults(
        "ops: {A: {summary: A., inputs: {x: T}, attrs: {T: dtype}, kernel: none, samples: {T: float32}}}"
    )
    assert "`T` follows from the inputs" in message
