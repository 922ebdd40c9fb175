"""Projects with compiled kernels: the one that `init --native` writes, the manual's, and the scientific example."""

import os
import platform
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "kernels.md").read_text("utf-8")

pytestmark = pytest.mark.skipif(not shutil.which(os.environ.get("CC", "cc")), reason="needs a C compiler")


def run_python(*arguments, cwd):
    result = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install_wheel(source, target):
    """The wheel is built from the source archive, so this shows that both are complete."""
    run_python("-m", "build", "--no-isolation", cwd=source)
    [path] = source.glob("dist/*.whl")
    assert re.fullmatch(rf".*-py3-none-\w+_{platform.machine().lower()}\.whl", path.name)
    with zipfile.ZipFile(path) as wheel:
        wheel.extractall(target)
    assert "Root-Is-Purelib: false" in next(target.glob("*.dist-info/WHEEL")).read_text()


def test_the_manual_shows_the_native_project_and_its_wheel_verifies(project, monkeypatch):
    project.run("init", "my_ops", "--native")
    files = dict(re.findall(r"```\w+\n(?:#|//) (\S+)\n(.*?)```", MANUAL, re.DOTALL))
    written = project.files("my_ops")
    assert {name: written[name].decode() for name in files if "native" in name}.items() <= files.items()
    assert len(files) == 5
    pytest.importorskip("numba")
    for name, text in files.items():
        project.write(f"my_ops/{name}", text)
    monkeypatch.chdir("my_ops")
    project.run("generate")
    install_wheel(project.root / "my_ops", project.root / "installed")
    assert "5 passed" in run_python("-m", "opwright_gen", "verify", "my_ops", "--strict", cwd="../installed")


def test_a_kernel_that_is_not_compiled_says_what_to_run(project):
    project.run("init", "demo", "--native")
    call = [sys.executable, "-c", "import demo; print(demo.softsign(1.0))"]
    assert b"pip install --editable" in subprocess.run(call, cwd="demo", capture_output=True, check=False).stderr
    run_python("hatch_build.py", cwd="demo")
    assert run_python(*call[1:], cwd="demo") == "0.5\n"


def test_the_scientific_example_passes_its_tests_from_its_wheel(tmp_path):
    pytest.importorskip("numba")
    source = shutil.copytree(ROOT / "examples" / "science", tmp_path / "examples" / "science")
    run_python("-m", "opwright_gen", "generate", "--check", cwd=source)
    install_wheel(source, tmp_path / "installed")
    shutil.copytree(source / "tests", tmp_path / "installed" / "tests")
    output = run_python("-m", "pytest", "-q", cwd=tmp_path / "installed")
    assert re.search(r"^\d+ passed in", output, re.MULTILINE), output
