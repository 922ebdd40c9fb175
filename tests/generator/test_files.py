"""Files as people save them, and files past the limits."""

import codecs
import os
import shutil
import subprocess
import sys
import time

import pytest

from opwright_gen.reading import documents

CLEAN = """\
category: math
ops:
  Double:
    summary: Verdoppelt die Größe, 二倍.
    description: |
      One line,
      and another.
    inputs: {x: float64}
    outputs: {y: float64}
    kernel: 2 * x
"""


def output(project, name, content):
    for folder in ("defs", "my_ops"):
        shutil.rmtree(folder, ignore_errors=True)
    project.write(f"defs/{name}", content)
    project.generate()
    return {file: text.replace(name.encode(), b"a.yaml") for file, text in project.files().items()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", codecs.BOM_UTF8 + CLEAN.encode()),
        ("a.yaml", CLEAN.replace("\n", "\r\n").encode()),
        ("a.yaml", CLEAN.replace("\n", "\r").encode()),
        ("a.yaml", codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le")),
        ("a.yaml", codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be")),
        ("a.yml", CLEAN),
        ("A.YAML", CLEAN),
        ("größe/日本 語.yaml", CLEAN),
        ("a.yaml", CLEAN.rstrip()),
        ("a.yaml", CLEAN.replace("2 * x", "2 * x   # twice") + "\n\n# The end.\n"),
        ("a.yaml", CLEAN + "---\n---\nops:\n...\n"),
        ("a.yaml", CLEAN.replace("{x: float64}", "{x: &t float64}").replace("{y: float64}", "{y: *t}")),
        ("a.yaml", CLEAN.replace("kernel: 2 * x", "<<: [{kernel: 2 * x}, {kernel: x, summary: No.}]")),
    ],
    ids=range(13),
)
def test_other_ways_of_saving_give_the_same_output(project, name, content):
    assert output(project, name, content) == output(project, "a.yaml", CLEAN)


def test_blank_hidden_and_other_files_are_passed_over(project):
    clean = output(project, "a.yaml", CLEAN)
    for name, text in {
        "b.yaml": "",
        "c.yml": "# later\n",
        "._a.yaml": "\0",
        ".git/x.yaml": "[",
        "a.yaml~": "[",
    }.items():
        project.write(f"defs/{name}", text)
    project.generate()
    assert project.files() == clean


def test_each_document_has_its_own_category(project):
    ops = project.build(CLEAN + "---\n" + CLEAN.replace("math", "more").replace("Double", "Twice"))
    assert (ops.math_ops.double(1.0), ops.more_ops.twice(2.0)) == (2, 4)


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_linked_folders_are_followed_once(project):
    project.write("elsewhere/a.yaml", CLEAN)
    os.mkdir("defs")
    os.symlink("../elsewhere", "defs/linked")
    os.symlink(".", "defs/loop")
    project.generate()
    assert project.load().double(1.0) == 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (CLEAN.replace("    kernel", "\tkernel").encode(), "10:1: YAML does not allow tabs"),
        (CLEAN.encode("cp1252", "replace"), "4:31: this is not UTF-8 text; save the file as UTF-8"),
        (CLEAN.encode("utf-16-le"), "save the file as UTF-8"),
        (CLEAN.encode("utf-32"), "save the file as UTF-8"),
        (CLEAN.replace("One", "\x1bOne").encode(), "6:7: YAML does not allow the control character U+001B"),
        (CLEAN.replace("category: ", "category:\xa0").encode(), "no-break space"),
        (f"<<<<<<< HEAD\n{CLEAN}=======\n>>>>>>> other\n".encode(), "merge conflict"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_names_the_cause(project, content, expected):
    [fault] = project.faults(content)
    assert expected in fault


def aliases(first, levels):
    lists = (f"  - &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, levels))
    return f"shared:\n  - &a0 {first}\n{''.join(lists)}"


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: b"#" * (documents.LARGEST_FILE_BYTES + 1), "larger than 16 MiB"),
        (lambda: "shared: " + "[" * 1_000_000, "nested more than 40"),
        (lambda: "shared:\n  - &a0 1\n" + "".join(f"  - &a{n + 1} [*a{n}]\n" for n in range(999)), "nested more"),
        (lambda: aliases("1", 12), "aliases expand"),
        (lambda: aliases("a" * 1_000_000, 4), "aliases expand"),
        (lambda: CLEAN.replace("x: float64", ", ".join(f"x{n}: int8" for n in range(9999))), "at most 256 inputs"),
        (lambda: "shared: &a [*a]", "no anchor"),
        (lambda: CLEAN.replace("2 * x", "x + " * 500_000 + "x"), "at most 5000 characters"),
        (lambda: CLEAN.replace("2 * x", "x+" * 2000 + "x"), "nested"),
        (lambda: CLEAN.replace("2 * x", "(" * 2000 + "x" + ")" * 2000), "nested"),
        (lambda: CLEAN.replace("2 * x", "-" * 4000 + "x"), "nested"),
    ],
)
def test_input_past_a_limit_is_refused_at_once(project, make, expected):
    project.write("defs/a.yaml", make())
    start = time.process_time()
    [fault] = project.faults()
    assert time.process_time() - start < 1
    assert expected in fault


WITHOUT_LIBYAML = """
import sys
sys.modules["yaml._yaml"] = None
import yaml
assert not yaml.__with_libyaml__
from opwright_gen.cli import main
main()
"""


def run_without_libyaml(*arguments):
    return subprocess.run(
        [sys.executable, "-c", WITHOUT_LIBYAML, *arguments], capture_output=True, text=True, check=False
    )


def test_pyyaml_without_libyaml_generates_the_same_package(project):
    project.copy_library("natural")
    project.write("defs/clean.yaml", CLEAN)
    project.generate()
    result = run_without_libyaml("generate", "--source_dir=defs", "--output_dir=my_ops", "--check")
    assert result.returncode == 0, result.stdout + result.stderr
    project.write("defs/clean.yaml", CLEAN.replace("kernel: ", "kernel:\t"))
    assert "a tab here; use spaces" in run_without_libyaml("generate", "--source_dir=defs").stderr


def test_pyyaml_without_libyaml_imports_the_same_definitions(project):
    project.write("ops.pbtxt", 'op { name: "Noise" summary: "Größe." attr { name: "seed" type: "int" } }')
    assert run_without_libyaml("import-tf", "ops.pbtxt").stdout == project.run("import-tf", "ops.pbtxt").stdout
