"""`opwright init` inside a project that exists already."""

import subprocess
import sys
import tomllib
import zipfile

import pytest

PROJECT = '[project]\nname = "sky-maps"  # mine\nversion = "1"\n'
SETUPTOOLS = f'[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n{PROJECT}'
HATCH = f'[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n{PROJECT}'
SETUP = "from setuptools import find_packages, setup\nsetup(name='sky-maps', packages=find_packages())\n"
USE = "import sky_maps.ops; assert sky_maps.MINE and sky_maps.ops.smooth([3.0, 6.0]).tolist() == [3, 3]"


@pytest.mark.parametrize(
    ("name", "text", "package"),
    [
        ("pyproject.toml", SETUPTOOLS, "sky_maps"),
        ("pyproject.toml", SETUPTOOLS.replace("\n", "\r\n"), "src/sky_maps"),
        ("pyproject.toml", HATCH.rstrip(), "sky_maps"),
        ("pyproject.toml", HATCH, "src/sky_maps"),
        ("setup.py", SETUP, "sky_maps"),
    ],
    ids=["setuptools", "setuptools-src-crlf", "hatch-unended", "hatch-src", "setup.py"],
)
def test_the_project_keeps_its_lines_and_its_build_ships_the_ops(project, name, text, package):
    project.write(name, text.encode())
    project.write(f"{package}/__init__.py", "MINE = True\n")
    project.write("tests/test_ops.py", "# mine\n")
    before = project.files(".")
    assert 'Add "opwright @ ' in project.run("init").output
    after = project.files(".")
    assert all(after[path].startswith(content) for path, content in before.items())
    assert [path for path in before if after[path] != before[path]] == ["pyproject.toml"] * (name != "setup.py")
    assert after["pyproject.toml"].count(b"\r\n") == after["pyproject.toml"].count(b"\n") * ("\r" in text)
    assert b'op_tests("sky_maps.ops")' in after["tests/test_generated_ops.py"]
    project.run("generate", "--check")
    assert project.run("init").output == "Nothing was missing.\n"
    assert project.files(".") == after

    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], check=True, capture_output=True)
    with zipfile.ZipFile(next(project.root.glob("dist/*.whl"))) as wheel:
        wheel.extractall("installed")
    subprocess.run([sys.executable, "-c", USE], check=True, cwd="installed")


def read_settings(project):
    return tomllib.loads((project.root / "pyproject.toml").read_text("utf-8-sig"))["tool"]["opwright"]


@pytest.mark.parametrize(
    ("module", "flags", "namespace"),
    [
        ("sky_maps/ops.py", [], "sky_maps.generated_ops"),
        ("sky_maps/a.py", ["--name=sky_maps.fast"], "sky_maps.fast"),
        ("sky_maps/a.py", ["--name=sky_ops"], "sky_ops"),
    ],
)
def test_the_package_takes_a_free_name(project, module, flags, namespace):
    project.write("pyproject.toml", b"\xef\xbb\xbf" + HATCH.encode())
    project.write("sky_maps/__init__.py", "")
    project.write(module, "")
    output = project.run("init", *flags).output
    assert read_settings(project)["namespace"] == namespace
    assert ("list of packages" in output) == ("." not in namespace)
    project.run("verify", namespace)


def test_settings_and_definitions_that_exist_are_used(project):
    project.write("pyproject.toml", '[tool.opwright]\nsource_dir = "defs"\noutput_dir = "my_ops"\n')
    project.write("defs/a.yaml", "ops: {Mine: {summary: A., kernel: none}}")
    project.run("init")
    assert project.load().raw.__all__ == ["Mine"]
    assert project.files("defs").keys() == {"a.yaml"}


@pytest.mark.parametrize(
    ("name", "text", "flags", "status"),
    [
        ("opdefs/a.yaml", "ops: {Mine: {}}", [], 1),
        ("pyproject.toml", "tool = {}", [], 1),
        ("pyproject.toml", '[tool.opwright]\nnamespace = "a"', [], 2),
        ("mine/a.py", "", ["--name=mine"], 1),
        ("mine_kernels.py", "", ["--name=mine"], 1),
        ("tests", "", [], 1),
        ("a.py", "", ["--native"], 2),
        ("a.py", "", ["--name=a./b"], 2),
    ],
)
def test_a_refusal_writes_nothing(project, name, text, flags, status):
    project.write("pyproject.toml", HATCH)
    project.write(name, text)
    before = project.files(".")
    project.run("init", *flags, status=status)
    assert project.files(".") == before
