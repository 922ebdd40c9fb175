"""`opwright init`."""

import importlib.metadata
import json
import subprocess
import sys
import tomllib
import zipfile

import pytest
import yaml
from packaging.requirements import Requirement


def test_the_project_builds_and_passes_its_tests_as_written(project, monkeypatch):
    project.run("init", "My Filters")
    monkeypatch.chdir("My Filters")
    project.run("generate", "--check")
    tests = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True, check=False)
    assert (tests.returncode, "3 passed" in tests.stdout) == (0, True), tests.stdout
    subprocess.run([sys.executable, "-m", "hatchling", "build", "--target=wheel"], check=True)
    with zipfile.ZipFile(next(project.root.glob("*/dist/my_filters-*.whl"))) as wheel:
        assert {"my_filters/py.typed", "my_filters/raw.py", "my_filters_kernels/__init__.py"} <= set(wheel.namelist())
    files = project.files("My Filters")
    assert yaml.safe_load(files[".github/workflows/ci.yml"])["jobs"]["test"]["steps"][-1] == {"run": "pytest"}
    assert yaml.safe_load(files[".pre-commit-config.yaml"])["repos"][0]["hooks"][0]["entry"].endswith("--check")


@pytest.mark.parametrize("name", ["pyproject.toml", "opdefs/mine.yaml", "demo/__init__.py", "tests", ".github"])
def test_nothing_is_written_if_a_file_is_in_the_way(project, name):
    project.write(f"demo/{name}", "mine")
    assert "nothing was written" in project.run("init", "demo", status=1).stderr
    assert project.files("demo") == {name: b"mine"}


def test_a_repository_keeps_its_own_readme(project):
    project.write("demo/README.md", "mine")
    assert "Kept your own" in project.run("init", "demo").output
    assert project.files("demo")["README.md"] == b"mine"
    assert "demo/raw.py" in project.files("demo")


@pytest.mark.parametrize(
    ("directory", "package"),
    [("signal", "signal_ops"), ("3d-ops", "ops_3d_ops"), ("Débit", "debit"), ("算子", "my_ops")],
)
def test_the_package_gets_a_name_that_can_be_imported(project, directory, package):
    project.run("init", directory)
    assert (project.root / directory / package / "raw.py").is_file()


@pytest.mark.parametrize("name", ["my-ops", "numpy", "../up", ""])
def test_a_bad_name_is_refused(project, name):
    project.run("init", "demo", f"--name={name}", status=2)
    assert not (project.root / "demo").exists()


def install_from(project, monkeypatch, record):
    project.write("site/opwright-0.dist-info/METADATA", "Name: opwright\nVersion: 0\n")
    if record:
        project.write("site/opwright-0.dist-info/direct_url.json", json.dumps(record))
    monkeypatch.syspath_prepend(project.root / "site")
    assert importlib.metadata.version("opwright") == "0"


def read_dependencies(project):
    return tomllib.loads(project.files("demo")["pyproject.toml"].decode())["project"]["dependencies"]


GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc123", "requested_revision": "main"}}


@pytest.mark.parametrize(
    ("url", "details", "expected"),
    [
        ("file:///src/my%20ops", {"dir_info": {"editable": True}}, "file:///src/my%20ops"),
        ('file:///src/a "{b}"', {"dir_info": {}}, "file:///src/a%20%22%7Bb%7D%22"),
        ("https://SECRET@a.example/o.git", GIT, "git+https://a.example/o.git@abc123"),
        ("ssh://git@a.example:22/o", GIT | {"subdirectory": "b"}, "git+ssh://git@a.example:22/o@abc123#subdirectory=b"),
        ("ssh://git:SECRET@a.example/o", GIT, "git+ssh://git@a.example/o@abc123"),
        (
            "https://me:SECRET@a.example/o.whl?token=SECRET",
            {"archive_info": {"hashes": {"sha256": "00ff"}}},
            "https://a.example/o.whl#sha256=00ff",
        ),
    ],
)
def test_the_project_depends_on_where_opwright_came_from(project, monkeypatch, url, details, expected):
    install_from(project, monkeypatch, {"url": url, **details})
    output = project.run("init", "demo").output
    [requirement] = map(Requirement, read_dependencies(project))
    assert (requirement.name, requirement.url) == ("opwright", expected)
    assert ("Before CI or others use it" in output) == url.startswith("file:")
    assert b"SECRET" not in b"".join([output.encode(), *project.files("demo").values()])


@pytest.mark.parametrize("record", [None, ["damaged"], {"dir_info": {}}])
def test_the_project_never_depends_on_the_bare_name(project, monkeypatch, record):
    install_from(project, monkeypatch, record)
    assert "add it to `dependencies`" in project.run("init", "demo").output
    assert read_dependencies(project) == []
