"""`opwright compat` with a git ref for the old side."""

import subprocess

import pytest

OPS = "ops:\n  A: {summary: A., kernel: none}\n  B: {summary: B., kernel: none}\n"


def git(*arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repository(project):
    project.write("lib/pyproject.toml", '[tool.opwright]\nsource_dir = "défs"\n')
    project.write("lib/défs/a.yaml", OPS)
    project.write("common/c.yaml", "ops: {C: {summary: C., kernel: none}}")
    (project.root / "lib/défs/common").symlink_to("../../common")
    project.write(".gitattributes", "*.yaml export-ignore\n")
    git("init")
    git("add", ".")
    git("commit", "-m", "First")
    git("tag", "v1")
    return project


def test_a_break_is_placed_in_the_revision(repository, monkeypatch):
    monkeypatch.chdir("lib")
    assert "ops kept: 3" in repository.run("compat", "v1").output
    repository.write("lib/défs/a.yaml", OPS.replace("B", "D"))
    status = git("status", "--porcelain")
    assert repository.run("compat", "HEAD", status=1).output.startswith(
        "HEAD:lib/défs/a.yaml:3:3: B: the op was removed"
    )
    assert git("status", "--porcelain") == status


def test_definitions_that_moved_are_named_with_a_path(repository):
    git("mv", "lib/défs", "lib/opdefs")
    assert "write `v1:PATH`" in repository.run("compat", "v1", "lib/opdefs", status=2).stderr
    assert "ops kept: 3" in repository.run("compat", "v1:lib/défs", "lib/opdefs").output


def test_a_fault_is_placed_in_the_revision(repository):
    repository.write("lib/défs/a.yaml", "ops: {A: {kernel: none}}")
    git("commit", "-am", "Second")
    assert repository.run("compat", "HEAD", "lib/défs", status=1).stderr.startswith("HEAD:lib/défs/a.yaml:1:7: ")


@pytest.mark.parametrize("old", ["v2", "--output=a", "lib/pyproject.toml"])
def test_an_unknown_ref_is_wrong_usage(repository, old):
    assert "neither a directory nor a git ref" in repository.run("compat", "--", old, "lib/défs", status=2).stderr
