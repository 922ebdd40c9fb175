"""The code that the README and the tutorial show for PyTorch and JAX runs, and gives what they say."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")
pytest.importorskip("jax")

ROOT = Path(__file__).parents[2]


def find_block(page, start):
    return re.search(rf"```python\n({re.escape(start)}.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]


def run_python(*arguments, cwd):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, check=True, capture_output=True, text=True).stdout


def test_the_readme_takes_one_gradient_three_ways(tmp_path):
    flags = [f"--source_dir={ROOT / 'examples' / 'quickstart'}", "--output_dir=my_ops", "--targets=torch,jax"]
    run_python("-m", "opwright_gen", "generate", *flags, cwd=tmp_path)
    code = re.sub(r"(?m)^\w+\..*", r"print(float(\g<0>))", find_block("README.md", "import my_ops"))
    assert run_python("-c", f"import jax, torch, opwright as ow\n{code}", cwd=tmp_path).split() == ["0.25"] * 3


def test_the_tutorial_prints_what_its_comments_say():
    code = find_block("docs/tutorial.md", "# frameworks.py")
    assert run_python("-c", code, cwd=ROOT / "examples" / "dsp").splitlines() == re.findall(r"  # (.*)", code)
