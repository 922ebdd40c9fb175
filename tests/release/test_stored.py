"""What earlier releases wrote still opens, and a package that cannot run is refused whole.

`stored/write.py` says how 0.1.0 wrote the files beside it. `stored/format_4` holds the modules that 0.2.0 generated
from the same definitions, with `generate --category=signals --output_dir=format_4 --namespace=stored_ops`.
"""

import importlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright.core.generated_format import FORMAT
from opwright_gen.cli import main

STORED = Path(__file__).with_name("stored")
USE_THE_PACKAGE = """
import numpy as np, opwright as ow, stored_ops as ops
from opwright.testing import verify_op
x = np.array([1.0, 2.0])
assert ops.blend([x, x], bias=1.0).tolist() == [5, 9]
assert ow.grad(ops.squash)(0.0) == 0.25
assert ow.vmap(lambda row: ops.reverse(row, 0))(np.array([x, 2 * x])).tolist() == [[2, 1], [4, 2]]
assert ow.grad(lambda x: ops.apply(x, body=lambda y: y * y))(3.0) == 6
assert ow.load("custom_op.pb", libraries=[ops]).run("output", {"x": [0.0, 0.0]}).tolist() == [0.5, 0.5]
for name in ("Logistic", "Blend", "Product", "Polar", "Reverse", "Rounded", "Copies"):
    report = verify_op(getattr(ops.raw, name))
    assert report.status.value == "passed", report.failures
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith(("stored_", "fresh_ops"))]:
        del sys.modules[name]


def generate(*arguments):
    result = CliRunner().invoke(main, ["generate", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def use_the_package():
    # The package claims a SciPy function for the whole process.
    subprocess.run([sys.executable, "-c", USE_THE_PACKAGE], check=True)


def test_a_package_of_0_1_0_is_upgraded_in_place_and_keeps_its_selection(project):
    generate("--category=signals")
    generate("--check")
    assert json.loads((project / "stored_ops/manifest.json").read_bytes())["selection"] == {"signals": "all"}
    use_the_package()


def test_the_manifest_of_0_1_0_says_what_to_remove(project):
    path = project / "opdefs/signals.yaml"
    path.write_text(path.read_text("utf-8").replace("category: signals", "category: renamed"), "utf-8")
    generate()
    assert list(project.glob("stored_ops/**/signals*")) == []


def test_a_package_of_0_2_0_runs_without_being_regenerated(project):
    shutil.rmtree("stored_ops")
    (project / "format_4").rename("stored_ops")
    use_the_package()


def test_a_checkpoint_of_0_1_0_is_restored():
    weights = ow.Variable(np.zeros((2, 2), np.float32))
    wanted = {"layers": [{"w": weights}], "step": 0, "words": np.array([b"", b""], object)}
    state = ow.restore_checkpoint(STORED / "checkpoint", wanted)
    assert_array_equal(weights.numpy(), [[1, 2], [3, 4]])
    assert (state["step"], state["words"].tolist()) == (7, [b"a", b"bc"])


def test_graphs_of_0_1_0_run():
    predict = ow.load(STORED / "predict.pb")
    assert_allclose(predict.run("output/scores", {"x": [[0, 1]]}), [[12, 16]])
    assert_allclose(predict.run("output/scores", {"x": [[1, 0]]}), [[-4, -8]])
    counter = ow.load(STORED / "counter.pbtxt")
    assert [counter.run("output", {"step": 5}) for _ in range(2)] == [15, 20]


@pytest.mark.parametrize("module", ["stored_ops", "stored_ops.raw", "stored_ops.signals_ops"])
@pytest.mark.parametrize(("stated", "expected"), [(1, "older"), (2, "older"), (3, "older"), (FORMAT + 1, "newer")])
def test_another_format_is_refused_at_import(project, module, stated, expected):
    path = project / "stored_ops/__init__.py"
    path.write_text(path.read_text("utf-8").replace("(__name__, 3)", f"(__name__, {stated})"), "utf-8")
    with pytest.raises(ImportError, match=rf"an? {expected} Opwright \(format {stated}\).*install.*run `generate`"):
        importlib.import_module(module)
    assert not [name for name in sys.modules if name.startswith("stored_ops")]


def import_after_an_upgrade(monkeypatch):
    importlib.import_module("opwright_ops")  # An upgrade brings its own.
    monkeypatch.setattr(ow, "__version__", "99.0")
    importlib.invalidate_caches()
    return importlib.import_module("fresh_ops")


def generate_one_op(project, imported, fields):
    op = f"{{summary: Twice., inputs: {{x: float64}}, outputs: {{y: float64}}, {fields}}}"
    (project / "fresh").mkdir()
    (project / "fresh/a.yaml").write_text(f"imports: {{other: {imported}}}\nops:\n  Twice: {op}\n", "utf-8")
    generate("--source_dir=fresh", "--output_dir=fresh_ops", "--api_dirs=")


@pytest.mark.parametrize(
    ("imported", "fields"),
    [
        ("math", "kernel: 'opwright.kernels.math.arithmetic:twice'"),
        ("math", "kernel: x, gradient: 'opwright.rules.math.exponentials:twice'"),
        ("math", "kernel: x, samples: 'opwright.samples.array.sources:twice'"),
        ("opwright.kernels.shared.axes", "kernel: other.twice(x)"),
        ("opwright.rules.formulas", "decomposition: other.conj(x)"),
        ("opwright", "kernel: other.kernels.axes.twice(x)"),
        ("opwright_ops.math_defs", "kernel: other.mul_kernel(x)"),
    ],
)
def test_a_package_that_names_our_internals_is_refused_by_another_version(project, monkeypatch, imported, fields):
    generate_one_op(project, imported, fields)
    with pytest.raises(ImportError, match=rf"Opwright {ow.__version__}, whose internal .* Opwright 99\.0 cannot"):
        import_after_an_upgrade(monkeypatch)


def test_a_package_from_the_standard_definitions_is_refused_by_another_version(project, monkeypatch):
    (project / "pyproject.toml").unlink()
    generate("--output_dir=fresh_ops", "Mul")
    with pytest.raises(ImportError, match="run `generate`"):
        import_after_an_upgrade(monkeypatch)


@pytest.mark.parametrize(
    ("imported", "fields"),
    [
        ("opwright.kernels.shared.axes", "decomposition: 2 * Identity(x)"),
        ("opwright", "decomposition: 2 * other.stop_gradient(x)"),
        ("opwright_ops", "kernel: 'other.add(x, x)'"),
    ],
)
def test_a_package_that_names_only_public_code_outlives_an_upgrade(project, monkeypatch, imported, fields):
    generate_one_op(project, imported, fields)
    assert import_after_an_upgrade(monkeypatch).twice(2.0) == 4
