"""The generator's modules for PyTorch and JAX. Nothing here needs either framework."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from opwright_gen.cli import main

ROOT = Path(__file__).parents[2]
DEFINITIONS = """
ops:
  Scale:
    summary: Scales.
    inputs: {x: float64}
    outputs: {y: float64}
    attrs: {by: {type: float, default: 2.0}}
    kernel: x * by
  Shout:
    summary: Shouts.
    inputs: {text: string}
    outputs: {loud: string}
    kernel: text
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "opdefs").mkdir()
    (tmp_path / "opdefs" / "basics.yaml").write_text(DEFINITIONS, "utf-8")
    (tmp_path / "pyproject.toml").write_text('[tool.opwright]\nsource_dir = "opdefs"\noutput_dir = "lib"\n', "utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(main, arguments)


def run_python(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    return result.stdout + result.stderr


def describe_functions(path):
    """The parameters, defaults and docstring of each public function."""
    return {
        node.name: (
            [argument.arg for argument in (*node.args.args, *node.args.kwonlyargs)],
            [default and ast.unparse(default) for default in (*node.args.defaults, *node.args.kw_defaults)],
            ast.get_docstring(node),
        )
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.FunctionDef)
    }


@pytest.mark.parametrize("target", ["torch", "jax"])
@pytest.mark.parametrize("package", ["generated/opwright_ops", "examples/science/science", "examples/dsp/dsp"])
def test_a_target_has_the_same_functions(package, target):
    paths = list((ROOT / package / target).glob("*_ops.py"))
    assert paths
    for path in paths:
        assert describe_functions(path).items() <= describe_functions(ROOT / package / path.name).items()


def test_targets_are_remembered_checked_and_removed(project):
    assert run("generate", "--targets=JAX, torch").exit_code == 0
    assert json.loads((project / "lib" / "manifest.json").read_text("utf-8"))["targets"] == ["torch", "jax"]
    assert run("generate").output == "lib: up to date\n"
    (project / "lib" / "torch" / "basics_ops.py").unlink()
    assert "lib/torch/basics_ops.py: missing" in run("generate", "--check").output
    assert run("generate", "--targets=").exit_code == 0
    assert [path for target in ("torch", "jax") for path in project.glob(f"lib/**/{target}/*")] == []


def test_the_setting_chooses_targets_and_the_docs_list_what_is_left_out(project):
    with (project / "pyproject.toml").open("a", encoding="utf-8") as file:
        file.write('targets = ["jax"]\n')
    assert run("generate").exit_code == 0
    assert list(describe_functions(project / "lib" / "jax" / "basics_ops.py")) == ["scale"]
    assert "| `shout` | `text` is a string |" in (project / "lib" / "docs" / "jax" / "README.md").read_text("utf-8")
    assert not (project / "lib" / "torch").exists()


def test_an_unknown_target_is_refused(project):
    assert "unknown target `pytorch`; the targets are torch and jax" in run("generate", "--targets=pytorch").output
    assert not (project / "lib").exists()


def test_init_adds_targets_to_an_existing_project(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "demo"\nversion = "1"\n', "utf-8")
    assert run("init", str(tmp_path), "--targets=torch").exit_code == 0
    assert 'targets = ["torch"]' in (tmp_path / "pyproject.toml").read_text("utf-8")
    assert list(tmp_path.glob("**/torch/__init__.py"))


@pytest.mark.parametrize(("targets", "extras"), [("", "test"), ("jax", "test,jax"), ("torch,jax", "test,torch,jax")])
def test_a_new_project_installs_its_targets_for_its_tests(tmp_path, targets, extras):
    """The tests pass over a framework that is not installed, so CI would otherwise never check it."""
    assert run("init", str(tmp_path), "--name=demo", f"--targets={targets}").exit_code == 0
    for path in ("README.md", ".github/workflows/ci.yml"):
        assert f"pip install --editable '.[{extras}]'\n" in (tmp_path / path).read_text("utf-8")


def test_no_framework_is_imported_until_its_module_is(project):
    run("generate", "--targets=torch,jax")
    code = "import lib, sys; lib.scale(1.0); print([name for name in sys.modules if 'torch' in name or 'jax' in name])"
    assert run_python(code) == "[]\n"


def test_a_tensor_without_its_target_is_an_error_that_says_to_generate_it(project):
    run("generate")
    code = "import lib, sys, types; torch = sys.modules['torch'] = types.SimpleNamespace(Tensor=type('Tensor', (), {}))"
    assert "lib has no `torch` target; run `generate --targets=torch`" in run_python(
        f"{code}; lib.scale(torch.Tensor())"
    )
