"""`opwright docs`. The test in a browser runs where Chromium is on the path."""

import re
import shutil

import pytest
import yaml

pytest.importorskip("sphinx")

HOSTILE = (
    '<script>window.hit = 1</script> <img src=x onerror="window.hit = 1"> [link](javascript:window.hit=1) '
    "![picture](missing.png) {{ 7 * 7 }} :ref:`role`"
)
UNARY = {
    "summary": "Squares each wombat.",
    "inputs": {"x": "float64"},
    "outputs": {"y": "float64"},
    "traits": ["elementwise"],
    "kernel": "x * x",
    "derivative": {"x": "2 * x"},
    "examples": [{"args": {"x": 3.0}, "returns": 9.0}],
}
OPS = {
    "Square": UNARY,
    "Steps": UNARY | {"summary": "Rounds down.", "kernel": "np.floor(x)", "derivative": {"x": "none"}},
    "Index": {
        "summary": HOSTILE,
        "description": f"{HOSTILE}\n\n.. raw:: html\n\n   {HOSTILE}\n\n```{{raw}} html\n{HOSTILE}\n```",
        "inputs": {"x": {"type": "float64", "description": HOSTILE}},
        "outputs": {"y": "float64"},
        "attrs": {"mode": {"type": "string", "allowed": [HOSTILE], "default": HOSTILE}},
        "requires": {f"mode == {HOSTILE!r}": HOSTILE},
        "kernel": "x",
        "examples": [{"doctest": f">>> {HOSTILE!r}"}],
    },
    "Secret": UNARY | {"python": {"hidden": True}},
}


def build(project, ops, *arguments, status=0):
    project.write("defs/a.yaml", yaml.safe_dump({"category": "demo", "ops": ops}, sort_keys=False))
    return project.run("docs", "--source_dir=defs", "--namespace=my_ops", *arguments, status=status)


def curve(page, name):
    path = re.search(rf'<path class="{name}" d="([^"]*)"', page)[1]
    return [[tuple(map(float, point.split())) for point in line.split("L")] for line in path.split("M")[1:]]


def test_pages_and_plots(project):
    assert build(project, OPS).stderr == ""
    pages = {name: text.decode() for name, text in project.files("site/ops").items()}
    assert pages.keys() == {"square.html", "steps.html", "index.html"}
    (parabola,), (slope,) = curve(pages["square.html"], "function"), curve(pages["square.html"], "derivative")
    assert parabola[240] == slope[240]  # both are 0 at 0
    assert parabola[360] == slope[360]  # and 4 at 2
    assert parabola[300][1] > slope[300][1]
    assert len(curve(pages["steps.html"], "function")) == 9
    assert "&lt;script&gt;window.hit" in pages["index.html"]
    assert not re.search(r'<script>window|<img src=|href="javascript', pages["index.html"])


def test_a_plot_keeps_to_the_domain(project):
    assert build(project, {"Square": OPS["Square"] | {"domain": {"abs(x) > 1.01": "too small"}}}).stderr == ""
    page = project.files("site/ops")["square.html"].decode()
    for name in ("function", "derivative"):
        assert [len(piece) for piece in curve(page, name)] == [180, 180]


def test_a_rebuild_removes_only_pages_of_its_own(project):
    build(project, OPS, "--no_plots")
    project.write("site/ops/notes.html", "mine")
    broken = UNARY | {"kernel": "no_such_module:kernel"}
    assert "no plot of Square: ModuleNotFoundError" in build(project, {"Square": broken}).stderr
    assert project.files("site/ops").keys() == {"square.html", "notes.html"}


def test_a_folder_of_other_files_is_refused(project):
    project.write("site/index.html", "mine")
    assert "did not write" in build(project, OPS, status=1).stderr
    assert project.files("site") == {"index.html": b"mine"}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_search_works_and_text_stays_text_in_a_browser(project):
    playwright = pytest.importorskip("playwright.sync_api")
    build(project, OPS)
    site, errors, requests = (project.root / "site").as_uri(), [], []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))

        def visit(address):
            """With storage of its own: a stored search makes Sphinx add a `javascript:` link to hide its matches."""
            page = browser.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.on("requestfailed", lambda request: errors.append(request.url))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(f"{site}/{address}")
            return page

        page = visit("index.html")
        page.fill("input.sidebar-search", "wombat")
        page.press("input.sidebar-search", "Enter")
        page.locator("ul.search a", has_text="square").click()
        playwright.expect(page.locator("path.derivative")).to_be_visible()
        playwright.expect(page.locator("article")).to_contain_text("square(3.0)  # 9.0")
        for address in ("categories/demo.html", "ops/index.html"):
            page = visit(address)
            assert HOSTILE.partition(" ![")[0] in page.inner_text("article")
            assert "{{ 7 * 7 }}" in page.inner_text("article")
            assert page.locator("article script, article img, a[href^=javascript]").count() == 0
            assert page.evaluate("window.hit") is None
    assert errors == []
    assert all(address.startswith(site) for address in requests)
