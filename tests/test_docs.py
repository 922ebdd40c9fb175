"""The README and the manual say what is true: their sessions run, their links lead somewhere."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
# The tutorial's sessions need the library that it builds, so it has a test of its own.
SESSIONS = [page for page in PAGES if ">>> " in page.read_text("utf-8") and page.name != "tutorial.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", SESSIONS, ids=lambda page: page.name)
def test_sessions_run(page, tmp_path):
    """Each in a process of its own, since what a page registers would outlive it."""
    session = "\n".join(blocks(page, "python"))
    assert ">>> " in session
    (tmp_path / "session.txt").write_text(session, "utf-8")
    command = [sys.executable, "-Xutf8", "-Werror", "-m", "doctest", "-oELLIPSIS", "session.txt"]
    subprocess.run(command, check=True, cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
        ]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"](docs/{page.name}) |" not in readme] == []


def test_the_api_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "write_api_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["render_page"](), "run scripts/write_api_reference.py"


def test_the_table_of_traced_functions_is_current():
    """In a process of its own, since the libraries that other tests import claim functions too."""
    source = "s = __import__('runpy').run_path('scripts/write_traced_functions.py'); print(s['render_page'](), end='')"
    page = subprocess.check_output([sys.executable, "-Xutf8", "-c", source], cwd=ROOT, encoding="utf-8")
    assert (ROOT / "docs" / "numpy-and-scipy.md").read_text("utf-8") == page, "run scripts/write_traced_functions.py"


def test_the_architecture_page_names_real_files():
    roots = [ROOT, ROOT / "generator" / "opwright_gen", ROOT / "runtime" / "opwright"]
    paths = re.findall(r"`([\w/]+(?:/|\.py))`", (ROOT / "docs" / "architecture.md").read_text("utf-8"))
    assert paths
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []


def test_the_readme_shows_a_real_definition():
    source = ROOT / "examples" / "quickstart"
    assert blocks(ROOT / "README.md", "yaml")[0] in (source / "ops.yaml").read_text("utf-8")


def test_the_quickstart_takes_a_gradient(tmp_path):
    script = ROOT / "examples" / "quickstart" / "run.py"
    result = subprocess.run([sys.executable, script], check=True, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.endswith("logistic(0) = 0.5, and its derivative there is 0.25\n")


def test_scipy_fits_with_our_derivatives():
    example = runpy.run_path(str(ROOT / "examples" / "fit_with_scipy.py"))
    np.testing.assert_allclose(example["fit"]().x, example["TRUTH"], atol=0.02)
