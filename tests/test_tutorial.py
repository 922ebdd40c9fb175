"""The tutorial, followed step by step, gives the output that it shows and ends in the example project."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "dsp"


def run(command, directory):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, check=False)


def sources(project):
    """What a person writes, without the path that the tutorial puts at the top of each file.

    What the example says about its URL for Opwright is left out too.
    """
    paths = [*project.glob("opdefs/*"), *project.glob("dsp_kernels/*.py"), *project.glob("tests/*.py")]
    names = {path: path.relative_to(project).as_posix() for path in [*paths, project / "pyproject.toml"]}
    texts = {name: path.read_text("utf-8").removeprefix(f"# {name}\n") for path, name in names.items()}
    return texts | {
        "pyproject.toml": re.sub(r"(?m)^dependencies = .*|\n\[tool.ruff.lint]\n.*\n", "", texts["pyproject.toml"])
    }


@pytest.mark.skipif(sys.platform == "win32", reason="the tutorial's commands are for a POSIX shell")
def test_the_tutorial_builds_the_example(tmp_path):
    pytest.importorskip("sphinx")
    directory = tmp_path
    blocks = re.findall(
        r"^```(\w+)\n(.*?)^```$", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.MULTILINE | re.DOTALL
    )
    for language, text in blocks:
        if language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                if command.startswith("cd "):
                    directory /= command.removeprefix("cd ")
                    continue
                result = run(command.split(), directory)
                assert result.returncode == int("FAILED" in shown), result.stdout + result.stderr
                assert doctest.OutputChecker().check_output(shown, result.stdout, doctest.ELLIPSIS), result.stdout
        elif language == "pycon":
            (tmp_path / "session.txt").write_text(text, "utf-8")
            result = run([sys.executable, "-m", "doctest", tmp_path / "session.txt"], directory)
            assert result.returncode == 0, result.stdout
        else:
            (directory / text.partition("\n")[0].removeprefix("# ")).write_text(text, "utf-8")
    assert sources(directory) == sources(EXAMPLE)


def test_the_example_package_is_up_to_date():
    result = run(["opwright", "generate", "--check"], EXAMPLE)
    assert result.returncode == 0, f"run scripts/update_ops.sh\n{result.stdout}"
