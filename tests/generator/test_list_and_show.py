"""`opwright list` and `opwright show`."""

import json

import pytest

DEFINITIONS = r"""
category: demo
ops:
  ScaleUp:
    summary: "Scales \e[31mx."
    inputs: {x: T}
    outputs: {y: T}
    attrs:
      T: {type: dtype, allowed: [complex]}
      limit: {type: float, default: .inf, description: Has no effect.}
    traits: [elementwise]
    kernel: 2 * x
    derivative: {x: 2}
    examples:
      - {args: {x: [1+2j]}, returns: {value: [2+4j], dtype: complex128}}
  Unfinished: {summary: Has a stub., inputs: {x: float32}, outputs: {y: float32}, kernel: x}
"""


@pytest.fixture
def library(project):
    project.write("defs/a.yaml", DEFINITIONS)
    project.write("pyproject.toml", '[tool.opwright]\nsource_dir = "defs"\n')
    return project


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_list_has_a_line_per_op_and_no_control_sequence(library):
    assert library.run("list").output == "demo (2)\n  ScaleUp     Scales \\x1b[31mx.\n  Unfinished  Has a stub.\n"


def test_list_as_json_and_filtered(library):
    assert [op["function"] for op in strict_json(library.run("list", "--json").output)] == ["scale_up", "unfinished"]
    assert [op["name"] for op in strict_json(library.run("list", "--json", "--stubs").output)] == ["Unfinished"]
    assert "did you mean `demo`?" in library.run("list", "--category=dmo", status=2).stderr


def test_show_takes_either_name(library):
    page = library.run("show", "ScaleUp").output
    assert page == library.run("show", "scale_up").output
    for words in ("a.yaml:4", "scale_up(x, limit=np.inf", "Has no effect.", "T: complex", "dy/dx: 2", "\\x1b[31m"):
        assert words in page
    assert "did you mean `ScaleUp`?" in library.run("show", "ScalUp", status=2).stderr


def test_show_as_json_spells_what_json_lacks(library):
    op = strict_json(library.run("show", "ScaleUp", "--json").output)
    assert op["inputs"][0]["dtypes"] == ["complex64", "complex128"]
    assert op["attrs"][1]["default"] == "inf"
    assert op["derivative"] == {"x": "2"}
    assert op["examples"] == [
        {"args": {"x": ["(1+2j)"]}, "returns": {"y": {"value": ["(2+4j)"], "dtype": "complex128"}}}
    ]


def test_the_standard_library_is_at_hand_inside_a_project(library):
    assert "mat_mul(a, b" in library.run("show", "MatMul", "--standard").output
