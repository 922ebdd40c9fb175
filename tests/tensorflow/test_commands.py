"""`opwright inspect` and `opwright run`."""

import json
import re
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import opwright as ow
import opwright_ops as ops
from opwright.formats import messages
from opwright_gen.cli import main

WEIGHTS = np.float32([[1, 2], [3, 4], [5, 6]])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """A frozen graph; a SavedModel with an op that we lack, off to one side; and an input."""
    monkeypatch.chdir(tmp_path)
    root = ow.Scope()
    product = ops.mat_mul(root.placeholder("float32", [None, 3], name="image"), WEIGHTS, name="dense")
    ops.mul(product, root.placeholder("float32", [], name="gain"), name="scores")
    ow.save(root, "frozen.pb")
    graph = messages.GraphDef.FromString(Path("frozen.pb").read_bytes())
    graph.node.add(name='odd"\x1b[2J', op="Mystery", input=["dense"])
    inputs = {"x": {"name": "image:0", "dtype": 1, "tensor_shape": {"dim": [{"size": -1}, {"size": 3}]}}}
    signatures = {"predict": {"inputs": inputs, "outputs": {"file": {"name": "dense:0", "dtype": 1}}}}
    Path("saved").mkdir()
    model = messages.SavedModel(meta_graphs=[{"graph_def": graph, "signature_def": signatures}])
    Path("saved/saved_model.pb").write_bytes(model.SerializeToString())
    Path("odd.pb").write_bytes(graph.SerializeToString())
    np.save("x.npy", np.eye(3))


def opwright(command, status=0):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_inspect_finds_the_ends_of_a_frozen_graph():
    assert opwright("inspect frozen.pb").splitlines() == [
        "frozen.pb: 5 nodes, 0 functions",
        "6 parameters: 0 in variables, 6 in constants",
        "",
        "Likely inputs and outputs",
        "  input   image   float32[?, 3]",
        "  input   gain    float32[]",
        "  output  scores  float32[?, 2]",
        "",
        "Ops",
        "  Placeholder:2, Const:1, MatMul:1, Mul:1",
        "",
        "Every op that the outputs need is supported.",
    ]


def test_inspect_tells_needed_ops_from_the_rest():
    facts = json.loads(opwright("inspect saved --json"))
    assert facts["signatures"]["predict"]["inputs"] == [
        {"name": "x", "dtype": "float32", "shape": [None, 3], "tensor": "image:0"}
    ]
    assert facts["unsupported"] == {"needed": [], "elsewhere": ["Mystery"]}
    facts = json.loads(opwright("inspect odd.pb --json"))
    assert facts["unsupported"] == {"needed": ["Mystery"], "elsewhere": []}
    assert [output["shape"] for output in facts["outputs"]] == [[None, 2], None]


def test_names_stay_text():
    assert "\x1b" not in CliRunner().invoke(main, "inspect odd.pb", color=True).output
    assert r"""[label="'odd\"\\x1b[2J'\nMystery", color=red]""" in opwright("inspect odd.pb --dot")


def test_a_drawing_has_the_functions_that_are_called():
    ow.save(lambda x: ow.while_loop(lambda v: v < 9, ops.square, x), "loop.pb", 2.0)
    assert re.findall(r'cluster_\d \{\n +label="(\w+)"', opwright("inspect loop.pb --dot")) in (
        ["square", "while_cond"],
        ["while_cond", "square"],
    )


@pytest.mark.parametrize("name", ["weights/run", "weights/run.index", "weights"])
def test_inspect_lists_a_checkpoint(name):
    Path("weights").mkdir()
    ow.save_checkpoint("weights/run", {"dense": {"w": WEIGHTS}, "step": np.int64(3)})
    assert opwright(f"inspect {name}").splitlines()[2:] == ["dense/w  float32[3, 2]", "step     int64[]"]


def test_run_takes_and_writes_files():
    assert opwright("run frozen.pb image=x.npy gain=2 -o y.npy") == "scores  float32[3, 2]  2 4 6 8 10 12\n"
    assert_array_equal(np.load("y.npy"), 2 * WEIGHTS, strict=True)
    np.savez("inputs.npz", image=np.eye(3), gain=3)
    opwright("run frozen.pb inputs.npz --fetch dense --fetch scores:0 -o y.npz")
    with np.load("y.npz") as results:
        assert_array_equal([results["dense"], results["scores:0"]], [WEIGHTS, 3 * WEIGHTS])
    opwright("run saved x.npy -o y.npz")
    with np.load("y.npz") as results:
        assert_array_equal(results["file"], WEIGHTS)


def test_run_feeds_a_file_as_a_string():
    ow.save(lambda text: ops.string_upper(text), "upper.pb", ow.Scope().placeholder("string"))
    Path("note.txt").write_bytes(b"hello")
    opwright("run upper.pb text=@note.txt -o y.npy")
    assert np.load("y.npy") == b"HELLO"
    assert "b'HI'" in opwright(["run", "upper.pb", 'text="hi"'])


def test_run_writes_no_string_that_the_file_would_cut_short():
    ow.save(lambda text: ops.string_upper(text), "upper.pb", ow.Scope().placeholder("string"))
    Path("note.txt").write_bytes(b"hello\0")
    assert "ends in a zero byte" in opwright("run upper.pb text=@note.txt -o y.npy", status=1)
    assert not Path("y.npy").exists()


def test_run_turns_no_finite_input_into_an_infinity():
    np.save("x.npy", [[np.inf, 1e300, 0]])
    assert "1e+300 does not fit in float32" in opwright("run frozen.pb image=x.npy gain=2", status=1)


@pytest.mark.parametrize(("option", "is_native"), [("", False), ("--backend numpy", False), ("--backend native", True)])
def test_run_uses_the_chosen_back_end(option, is_native):
    pytest.importorskip("llvmlite")
    from opwright.backends.native import model_compiler

    with mock.patch.object(model_compiler, "ModelProgram", wraps=model_compiler.ModelProgram) as program:
        program.shapes_specialised = 1
        opwright(f"run frozen.pb image=x.npy gain=2 -o y.npy {option}")
    assert program.called == is_native
    assert_array_equal(np.load("y.npy"), 2 * WEIGHTS)


def test_a_profile_counts_the_calls_inside_a_loop():
    ow.save(lambda x: ow.while_loop(lambda v: v < 200, ops.square, x), "loop.pb", 2.0)
    calls = dict(re.findall(r"^(\w+) +(\d+) +[\d.]+ +[\d.]+%$", opwright("run loop.pb x=2 --profile"), re.MULTILINE))
    assert (calls["Square"], calls["Less"]) == ("3", "4")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("run frozen.pb imgae=x.npy", 1, "nearest names are 'image'"),
        ("run frozen.pb input=x.npy", 1, "its inputs are ['image', 'gain']"),
        ("run frozen.pb image=x.npy --fetch score", 1, "nearest names are 'scores'"),
        ("run frozen.pb image=x.npy", 1, "have to be fed: 'gain'"),
        ("run frozen.pb x.npy", 2, "say which of ['image', 'gain']"),
        ("run frozen.pb image=missing.npy", 1, "missing.npy"),
        ("run frozen.pb image=frozen.pb", 1, "not a .npy or .npz file"),
        ("run frozen.pb image=pickled.npy", 1, "cannot read pickled.npy"),
        ("run frozen.pb image=x.npy gain=x.npy", 1, "'gain' takes float32[]"),
        ("run frozen.pb --fetch dense --fetch scores -o y.npy", 2, "use .npz"),
        ("run saved x.npy --signature train", 2, "['predict']"),
        ("run saved x.npy -o nowhere/y.npy", 1, "cannot write nowhere"),
        ("run odd.pb image=x.npy gain=1", 1, "not supported: Mystery"),
        ("run frozen.pb --library no_such_ops", 2, "no_such_ops"),
        ("run saved x.npy --backend cuda", 2, "'native'"),
        ("run saved x.npy --backend native --profile", 2, "leave out --backend native"),
        ("inspect x.npy", 1, "a NumPy array, not a model"),
        ("inspect missing.index", 1, "missing"),
    ],
)
def test_a_mistake_is_named(command, status, message):
    np.save("pickled.npy", np.array([{}]), allow_pickle=True)
    assert message in opwright(command, status)
    assert not Path("y.npy").exists()


def one_line(command):
    [line] = opwright(command, status=1).splitlines()
    return line


@pytest.mark.parametrize("text", ["[[.5,0,0]]", "[[+5e-1, 0., 0,],]", "((0.5,0,0),)", f"[[0.5,0,{' ' * 300}0]]"])
def test_a_value_may_be_written_as_in_python(text):
    opwright(["run", "frozen.pb", f"image={text}", "gain=2.", "-o", "y.npy"])
    assert np.load("y.npy").tolist() == [[1, 2]]


@pytest.mark.parametrize("text", ["[1,,2]", "[1 2]", "[nan]", "{1}", "null", "[" * 5000])
def test_text_that_is_no_value_is_not_called_a_missing_file(text):
    assert "is neither a file nor a value" in one_line(["run", "frozen.pb", f"image={text}", "gain=1"])


def test_every_damaged_header_gets_one_line():
    good = Path("x.npy").read_bytes()
    for old, new in [
        (b"), }", b"    "),
        (b"{'descr'", b"{[]     "),
        (b"'<f8'", b"'<zz'"),
        (b"{", b"'"),
        (b"'<f8'", b"[1,2]"),
    ]:
        Path("bad.npy").write_bytes(good.replace(old, new, 1))
        assert one_line("run frozen.pb image=bad.npy gain=1").startswith("Error: cannot read bad.npy: ")
    Path("bad.npy").write_bytes(good.replace(b"), }", b"    "))
    assert "the header of an array is damaged" in one_line("run frozen.pb image=bad.npy gain=1")


@pytest.mark.parametrize(("offset", "byte", "cause"), [(8, 1, "it is encrypted"), (10, 99, "compression method")])
def test_an_archive_that_cannot_be_unpacked_gets_one_line(offset, byte, cause):
    np.savez("inputs.npz", image=np.eye(3))
    data = bytearray(Path("inputs.npz").read_bytes())
    data[data.index(b"PK\x01\x02") + offset] = byte  # the flags and the method, in the member's directory entry
    Path("inputs.npz").write_bytes(data)
    assert cause in one_line("run frozen.pb inputs.npz gain=1")


@pytest.mark.parametrize("command", ["inspect odd.pb", "inspect odd.pb --json", "run odd.pb --fetch=y"])
@pytest.mark.parametrize("op", ["Const", "Placeholder", "VariableV2", "VarHandleOp"])
def test_an_unknown_dtype_gets_one_line(command, op):
    attrs = {"dtype": {"type": 77}, "value": {"tensor": {"dtype": 77}}}
    nodes = [{"name": "a", "op": op, "attr": attrs}, {"name": "y", "op": "Neg", "input": ["a"]}]
    Path("odd.pb").write_bytes(messages.GraphDef(node=nodes).SerializeToString())
    feeds = " a=1" if op == "Placeholder" and command.startswith("run") else ""
    assert f"{op} 'a': 77 is not a known dtype" in one_line(command + feeds)


def test_a_file_is_fed_as_a_batch_of_one():
    root = ow.Scope()
    ops.string_length(root.placeholder("string", [None], name="inputs"), name="length")
    ow.save(root, "text.pb")
    Path("photo.jpg").write_bytes(b"\xff\xd8\0")
    assert opwright("run text.pb inputs=@photo.jpg").split() == ["length", "int32[1]", "3"]


def test_a_model_that_holds_an_xla_program_names_its_runtime():
    graph = messages.GraphDef.FromString(Path("frozen.pb").read_bytes())
    graph.node.add(name="jax", op="XlaCallModule", input=["dense"])
    Path("jax.pb").write_bytes(graph.SerializeToString())
    assert "TensorFlow's XLA" in opwright("run jax.pb image=x.npy --fetch jax", status=1)
