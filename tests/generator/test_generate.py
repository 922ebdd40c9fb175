"""The `generate` command: what it selects, what it writes, and what it leaves alone."""

import concurrent.futures
import contextlib
import json
import os
import shutil
import subprocess
import sys
import threading

import pytest

from opwright_gen.generation import generate_package
from opwright_gen.settings import resolve_settings
from opwright_gen.writing.output import Plan


def definitions(*names, rule="kernel: x + 1"):
    lines = [f"  {name}: {{summary: Adds., inputs: {{x: float64}}, outputs: {{y: float64}}, {rule}}}" for name in names]
    return "\n".join(["ops:", *lines, ""])


@pytest.fixture
def project(project):
    project.write("defs/math.yaml", definitions("Add", "Sub"))
    project.write("defs/nn/layers.yaml", definitions("Dense"))
    return project


def held(project):
    return sorted(project.load().raw.__all__)


def test_the_package_holds_what_is_promised(project):
    project.generate("--category=math")
    modules = {"__init__.py", "math_ops.py", "math_grad.py", "math_defs.py", "raw.py"}
    assert set(project.files()) == {*modules, "py.typed", "docs/math.md", "manifest.json"}


def test_with_no_op_named_the_output_mirrors_the_source(project):
    project.generate()
    assert held(project) == ["Add", "Dense", "Sub"]
    project.write("defs/math.yaml", definitions("Add"))
    shutil.rmtree("defs/nn")
    project.generate()
    assert held(project) == ["Add"]
    assert not [name for name in project.files() if "nn" in name]


def test_named_ops_are_added_unless_they_replace(project):
    for arguments, expected in [
        (["--category=math", "Add"], ["Add"]),
        (["Dense"], ["Add", "Dense"]),
        (["--category=math", "Sub"], ["Add", "Dense", "Sub"]),
        (["--category=math", "--replace", "Sub"], ["Dense", "Sub"]),
        (["--category=math"], ["Add", "Dense", "Sub"]),
    ]:
        project.generate(*arguments)
        assert held(project) == expected
        project.generate("--check")


def test_one_call_per_category_gives_the_same_bytes_as_one_for_all(project):
    project.generate("--category=nn")
    project.generate("--category=math")
    in_steps = project.files()
    shutil.rmtree("my_ops")
    project.generate()
    assert project.files() == in_steps
    assert "up to date" in project.generate("--category=math", "Add").output


def test_a_category_brings_no_other_along(project):
    project.generate()
    project.write("defs/image.yaml", definitions("Crop"))
    project.generate("--category=math")
    assert held(project) == ["Add", "Dense", "Sub"]


def test_an_own_op_that_a_formula_needs_comes_along(project):
    project.write("defs/nn/more.yaml", definitions("Twice", rule="decomposition: Add(Add(x))"))
    project.generate("Twice")
    assert project.load().twice(1.0) == 3
    assert not hasattr(project.load(), "add")


def test_an_unchanged_file_is_not_rewritten(project):
    project.generate()
    for name in project.files():
        os.utime(f"my_ops/{name}", (0, 0))
    project.write("defs/nn/layers.yaml", definitions("Dense", rule="kernel: x + 2"))
    project.generate()
    assert [name for name in project.files() if os.stat(f"my_ops/{name}").st_mtime] == ["nn_defs.py"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda p: p.write("defs/nn/layers.yaml", definitions("Dense", rule="kernel: x + 2")), "+    return x + 2"),
        (lambda p: p.write("my_ops/raw.py", "edited = 1\n"), "-edited = 1"),
        (lambda p: os.remove("my_ops/docs/nn.md"), "my_ops/docs/nn.md: missing"),
        (lambda p: os.remove("my_ops/py.typed"), "my_ops/py.typed: missing"),
        (lambda p: os.remove("my_ops/manifest.json"), "my_ops/manifest.json: missing"),
        (lambda p: shutil.rmtree("defs/nn"), "my_ops/nn_ops.py: orphaned"),
    ],
)
def test_check_shows_drift_and_writes_nothing(project, change, expected):
    project.generate()
    change(project)
    before = project.files()
    assert expected in project.generate("--check", status=1).stdout
    assert project.files() == before
    project.generate()
    project.generate("--check")


def test_check_passes_on_a_checkout_with_crlf(project):
    project.generate()
    for name, text in project.files().items():
        project.write(f"my_ops/{name}", text.replace(b"\n", b"\r\n"))
    project.generate("--check")


def test_foreign_files_are_neither_replaced_nor_removed(project):
    project.write("my_ops/raw.py", "mine = 1\n")
    assert "my_ops/raw.py:1:1: the generator did not write this" in project.generate(status=1).stderr
    assert project.files() == {"raw.py": b"mine = 1\n"}
    os.rename("my_ops/raw.py", "my_ops/mine_ops.py")
    project.generate()
    project.write("my_ops/docs/notes.md", "mine\n")
    project.write("my_ops/nn_grad.py", "rewritten_by_hand = 1\n")
    shutil.rmtree("defs/nn")
    project.generate()
    assert {"mine_ops.py", "docs/notes.md", "nn_grad.py"} <= set(project.files())
    project.generate("--check")


@pytest.mark.parametrize("name", ["mine.py", "mine_ops.py", "mine_defs.py", "docs/mine.md", ".a.0.opwright-partial"])
@pytest.mark.parametrize("has_manifest", [True, False])
def test_only_what_a_manifest_listed_is_removed(project, name, has_manifest):
    project.generate()
    copy = project.files()["nn_ops.py"] + b"edited = 1\n"
    project.write(f"my_ops/{name}", copy)
    if not has_manifest:
        os.remove("my_ops/manifest.json")
    project.generate()
    assert project.files()[name] == copy
    project.generate("--check")


def test_a_copy_of_a_generated_file_is_not_replaced_by_a_new_category(project):
    project.generate()
    shutil.copy("my_ops/nn_ops.py", "my_ops/image_ops.py")
    project.write("defs/image.yaml", definitions("Crop"))
    before = project.files()
    assert "image_ops.py:1:1: the generator did not write this" in project.generate(status=1).stderr
    assert project.files() == before


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("raw/__init__.py", "in place of the generated raw.py; rename raw"),
        ("nn_defs/__init__.pyc", "in place of the generated nn_defs.py; rename nn_defs"),
        ("math_ops.cpython-311-x86_64-linux-gnu.so", "in place of the generated math_ops.py"),
        ("__init__.pyd", "in place of the generated __init__.py"),
        ("dense.py", "would replace the generated function `dense`; rename dense.py"),
        ("add/__init__.py", "would replace the generated function `add`; rename add"),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--check"]])
def test_a_module_that_hides_generated_code_is_a_fault(project, name, expected, flags):
    project.write(f"my_ops/{name}", "")
    [fault] = project.generate(*flags, status=1).stderr.splitlines()[:1]
    assert fault.startswith(f"my_ops/{name}:1:1:")
    assert expected in fault
    assert list(project.files()) == [name]


def test_a_template_cannot_hide_generated_code(project):
    project.write("templates/dense.py.jinja", "")
    assert "the generated function `dense`" in project.generate("--template_dirs=templates", status=1).stderr


def test_files_that_hide_nothing_may_stay(project):
    for name in ("raw/samples.csv", "raw.pyi", "dense.txt", "kernels/__init__.py", "kernels/raw/__init__.py"):
        project.write(f"my_ops/{name}", "")
    project.generate()
    assert project.load().raw.Dense(1.0) == 2


@pytest.mark.parametrize("exists", [False, True])
def test_runs_at_once_each_add_their_op(project, monkeypatch, exists):
    if exists:
        os.mkdir("my_ops")
    write, both_planned = Plan.write, threading.Barrier(2)

    def write_after_the_other_has_planned(plan):
        with contextlib.suppress(threading.BrokenBarrierError):  # The lock keeps the other from arriving.
            both_planned.wait(timeout=0.3)
        return write(plan)

    monkeypatch.setattr(Plan, "write", write_after_the_other_has_planned)
    settings = resolve_settings(source_dir="defs", output_dir="my_ops")
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: generate_package(settings, names=[name]), ["Add", "Dense"]))
    assert held(project) == ["Add", "Dense"]
    project.generate("--check")


@pytest.mark.parametrize("change", [{"files": ["../defs/math.yaml"]}, {"files": [""]}, {"selection": {"math": [[]]}}])
def test_a_damaged_manifest_is_refused(project, change):
    project.generate()
    project.write("my_ops/manifest.json", json.dumps(json.loads(project.files()["manifest.json"]) | change))
    assert "not a manifest" in project.generate(status=1).stderr


def test_a_run_with_faults_changes_nothing(project):
    project.generate()
    before = project.files()
    project.write("defs/math.yaml", definitions("Add", "New"))
    project.write("defs/nn/layers.yaml", "ops: [")
    project.generate(status=1)
    assert project.files() == before


@pytest.mark.parametrize("writes", [0, 1, 5, 12])
def test_the_next_run_finishes_one_that_was_killed(project, monkeypatch, writes):
    write, left = Plan._write, iter(range(writes))

    def write_until_killed(plan, name, text):
        if next(left, None) is None:
            project.write("my_ops/.raw.py.0000.opwright-partial", "half")
            raise KeyboardInterrupt
        write(plan, name, text)

    with monkeypatch.context() as patch:
        patch.setattr(Plan, "_write", write_until_killed)
        project.generate(status=130)
    shutil.rmtree("defs/nn")  # even if what it had written is no longer wanted
    project.generate()
    project.run("generate", "--source_dir=defs", "--output_dir=clean", "--namespace=my_ops")
    assert project.files() == project.files("clean")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["Ad"], "unknown op `Ad`; did you mean `Add`?"),
        (["--category=maths"], "did you mean `math`?"),
        (["--category=nn", "Add"], "`Add` is in the category `math`"),
        (["--replace"], "--replace needs"),
        (["--check", "--watch"], "do not go together"),
        (["--source_dir=nowhere"], "nowhere is not a directory"),
        (["--source_dir="], "--source_dir is empty"),
        (["--output_dir=defs/math.yaml", "--namespace=x"], "is not a directory"),
        (["--output_dir=my-ops"], "`my-ops` cannot be imported"),
    ],
)
def test_wrong_usage_exits_with_2(project, arguments, expected):
    assert expected in project.generate(*arguments, status=2).stderr
    assert os.listdir() == ["defs"]


def test_api_dirs_override_only_the_api_and_later_ones_win(project):
    project.write("one/a.yaml", "ops: {Add: {summary: First., description: More., python: {name: plus}}}")
    project.write("two/a.yaml", "ops: {Add: {summary: Second., python: {deprecated_names: add}}}")
    project.generate("--api_dirs=one,two")
    assert project.load().plus.__doc__.split()[:2] == ["Second.", "More."]
    assert hasattr(project.load(), "add")
    project.write("two/a.yaml", "ops: {Add: {kernel: x}, Subb: {summary: Gone.}}")
    errors = project.generate("--api-dirs=one,two", status=1).stderr
    assert "two/a.yaml:1:13: unknown field of an API override `kernel`" in errors
    assert "unknown op `Subb`; did you mean `Sub`?" in errors


def test_settings_come_from_the_nearest_pyproject_and_flags_win(project, monkeypatch):
    project.write("pyproject.toml", '[tool.opwright]\nsource-dir = "defs"\noutput_dir = "src/ops"\nnamespace = "a.ops"')
    monkeypatch.chdir("defs/nn")
    project.run("generate")
    assert b"a.ops.add" in project.files("src/ops")["math_grad.py"]
    project.run("generate", "--output_dir=../../other")
    assert b"other.add" in project.files("other")["math_grad.py"]
    project.write("pyproject.toml", '[tool.opwright]\nsource = "defs"')
    assert "did you mean `source_dir`?" in project.run("generate", status=2).stderr


def test_watch_regenerates_on_save_and_outlives_faults(project):
    command = [sys.executable, "-c", "from opwright_gen.cli import main; main()", "generate", "--watch"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*command, "--source_dir=defs", "--output_dir=my_ops"], **options) as watcher:

        def wait_for(text):
            assert any(text in line for line in watcher.stdout)

        deadline = threading.Timer(60, watcher.kill)
        deadline.start()
        try:
            wait_for("changed")
            project.write("defs/new.yaml", definitions("New", rule="kernel: xx"))
            wait_for("unknown name `xx`")
            project.write("defs/new.yaml", definitions("New"))
            wait_for("changed")
        finally:
            deadline.cancel()
            watcher.terminate()
    assert "New" in held(project)
