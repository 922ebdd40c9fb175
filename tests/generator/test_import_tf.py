import inspect

import numpy as np
import pytest

import opwright as ow

OP_LIST = """\
go/debugproto
op {
  name: "Pool"
  input_arg { name: "input" type_attr: "T" is_ref: true }
  input_arg { name: "reduction_indices" type: DT_INT32 number_attr: "N" }
  output_arg { name: "outputs" type_list_attr: "types" experimental_full_type { type_id: TFT_DATASET } }
  attr { name: "T" type: "type" allowed_values { list { type: DT_HALF type: DT_DOUBLE } } }
  attr { name: "N" type: "int" has_minimum: true }
  attr { name: "types" type: "list(type)" default_value { list { type: DT_FLOAT } } has_minimum: true minimum: 1 }
  attr { name: "mode" type: "string" default_value { s: "null" } allowed_values { list { s: "null" s: "on" } } }
  attr { name: "lambda" type: "float" default_value { f: 0.1 } }
  attr { name: "floor" type: "float" default_value { f: -inf } }
  attr { name: "size" type: "shape" default_value { shape { dim { size: -1 } dim { size: 3 } } } }
  attr { name: "any_size" type: "shape" default_value { shape { unknown_rank: true } } }
  attr { name: "steps" type: "list(int)" default_value { list { } } }
  attr {
    name: "fill"
    type: "tensor"
    default_value { tensor { dtype: DT_UINT8 tensor_shape { dim { size: 2 } } int_val: 255 int_val: 0 } }
  }
  is_stateful: true
}
op { name: "Addons>Call" attr { name: "f" type: "func" } summary: "Calls." deprecation { explanation: "Use f." } }
op { name: "None" }
op { name: "__Inner" }
"""
API_DEF = """\
op {
  graph_op_name: "Pool"
  in_arg {
    name: "reduction_indices"
    rename_to: "axis"
    description: <<END
The axes.
END
  }
  summary: "Pools."
  description: <<END
With "quotes", a \\n, and größe:

  indented
END
}
op { graph_op_name: "None" visibility: HIDDEN }
op { graph_op_name: "NotListed" }
"""


@pytest.fixture
def ops(project):
    project.write("ops.pbtxt", OP_LIST)
    project.write("api/api_def_Pool.pbtxt", API_DEF.replace("\n", "\r\n").encode("utf-8-sig"))
    project.write("api/BUILD", "not a definition")
    project.run("import-tf", "ops.pbtxt", "api", "--output=defs/tf.yaml")
    project.generate()
    return project.load()


def test_signatures_carry_over(ops):
    defaults = {name: item.default for name, item in inspect.signature(ops.pool).parameters.items()}
    assert list(defaults)[:2] == ["input", "axis"]
    assert (defaults["types"], defaults["mode"], defaults["steps"]) == (("float32",), "null", ())
    assert (defaults["lambda_"], defaults["floor"]) == (0.1, -np.inf)
    assert (defaults["size"], defaults["any_size"]) == ((None, 3), None)
    assert (defaults["fill"].tolist(), defaults["fill"].dtype) == ([255, 0], np.uint8)
    assert ow.op_of(ops.pool).traits == ("stateful",)
    assert sorted(ops.raw.__all__) == ["AddonsCall", "None_", "Pool", "_Inner"]
    assert not hasattr(ops, "none_")


def test_text_carries_over(ops):
    assert inspect.getdoc(ops.pool).startswith('Pools.\n\nWith "quotes", a \\n, and größe:\n\n  indented\n')
    assert "The axes." in ops.pool.__doc__
    assert inspect.getdoc(ops.addons_call).startswith("Calls.\n\nDeprecated: Use f.")


def test_an_imported_op_checks_its_call_and_asks_for_a_kernel(ops):
    with pytest.raises(ow.OpTypeError, match="float16, float64"):
        ops.pool(np.float32(1), [0])
    with pytest.raises(ow.MissingKernelError, match=r"register_kernel\(my_ops.pool\)"):
        ops.pool(1.0, [0])


def test_it_prints_by_default_and_never_overwrites(ops, project):
    assert project.run("import-tf", "ops.pbtxt", "api").stdout_bytes == (project.root / "defs/tf.yaml").read_bytes()
    assert "exists" in project.run("import-tf", "ops.pbtxt", "--output=defs/tf.yaml", status=2).stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("op {\n  summary: <<END\na\nEND\n  name: 3\n}", "ops.pbtxt:5:9: invalid text format"),
        ("", "expected an op list"),
        (API_DEF, "expected an op list"),
        ('node { name: "a" }', "expected an op list"),
        ('op { name: "A" }\nop { name: "A" }', "ops.pbtxt:2:1: cannot import `A`: another op has this name"),
        ('op { name: "A" input_arg { name: "x" } }', "cannot import `A`"),
        ('op { name: "A" attr { name: "a" type: "odd" default_value { i: 1 } } }', "cannot import `A`"),
        ("op {" + " a {" * 5000, "nested too deeply"),
    ],
    ids=range(8),
)
def test_what_cannot_be_imported_names_the_cause(project, text, expected):
    project.write("ops.pbtxt", text)
    assert expected in project.run("import-tf", "ops.pbtxt", status=1).stderr
