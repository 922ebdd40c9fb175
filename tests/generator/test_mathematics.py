"""References and mathematics, from a definition to every place that shows them."""

import inspect
import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright_gen.mathematics import escape_bad_formulas, find_formulas
from opwright_gen.site.markup import render_blocks, render_reference
from opwright_gen.views import markdown

SUMMARY = r"Gives $x / \sqrt{\overline{x^2} + \epsilon}$ and $\sum_{i=1}^n a_i$."
REFERENCE = "Zhang and Sennrich (2019), https://arxiv.org/abs/1910.07467"
DEFINITION = rf"""
ops:
  Norm:
    summary: {SUMMARY}
    description: |
      $$
      y = a
      - \frac12 b
      $$
    references: ["{REFERENCE}"]
    attrs: {{eps: {{type: float, description: The $\epsilon$.}}}}
    kernel: none
"""


def test_they_reach_the_docstring_the_page_and_show(project):
    docstring = inspect.getdoc(project.build(DEFINITION).norm)
    assert docstring.startswith(SUMMARY)
    assert f"References:\n    {REFERENCE}" in docstring
    page = project.files()["docs/a.md"].decode()
    assert f"\n{SUMMARY}\n\n$$ y = a - \\frac12 b $$\n" in page
    assert f"References:\n\n- {REFERENCE}\n" in page
    assert f"References\n  {REFERENCE}" in project.run("show", "Norm", "--source_dir=defs").output
    assert json.loads(project.run("show", "Norm", "--json", "--source_dir=defs").output)["references"] == [REFERENCE]


def test_the_site_typesets_them_without_script(project):
    project.write("defs/a.yaml", DEFINITION)
    project.run("docs", "--source_dir=defs")
    page = re.sub(r">\s+<", "><", project.files("site")["ops/norm.html"].decode())
    assert page.count("<math") == 4
    assert "<mfrac><mn>1</mn><mn>2</mn></mfrac>" in page
    assert '<a href="https://arxiv.org/abs/1910.07467">' in page
    assert '<mspace class="bar"></mspace></mover>' in page
    assert "mathjax" not in page.lower()


def test_an_override_replaces_references(project):
    project.write("defs/a.yaml", DEFINITION)
    project.write("api/a.yaml", "ops: {Norm: {references: Another.}}")
    project.generate("--api_dirs=api")
    assert "References:\n    Another.\n" in inspect.getdoc(project.load().norm)


@pytest.mark.parametrize(
    ("field", "column", "message"),
    [
        (r"description: A $1 + \alpah$.", 25, r"did you mean `\alpha`?"),
        (r"description: A $\frac{a}{b$.", 29, "never closed; add `}`"),
        (r"description: A $a} + b$.", 22, "closes nothing"),
        (r"description: A $$\left( a$$.", 22, r"add `\right`"),
        (r"description: A $\frac{a}$.", 20, "an argument is missing"),
        (r"description: A $a & b$.", 20, r"belongs in `\begin{aligned}`"),
        (r'description: "A $\frac{a}{b}$."', 21, "use single quotes"),
        (r"attrs: {a: {type: int, description: $\gama$}}", 42, r"did you mean `\gamma`?"),
        (r"references: [On $\zta$]", 22, r"did you mean `\zeta`?"),
        ("references: [Soft-DTW: a loss]", 18, "quote it"),
        ("references: {title: A}", 17, "one text"),
        ("references: ['']", 18, "empty"),
        ("reference: A", 5, "did you mean `references`?"),
    ],
)
def test_a_mistake_is_a_placed_fault(project, field, column, message):
    [fault] = project.faults(f"ops:\n  A:\n    summary: A.\n    kernel: none\n    {field}\n")
    assert fault.startswith(f"defs/a.yaml:5:{column}: ")
    assert message in fault


@pytest.mark.parametrize(
    "text",
    [
        *("$5 and $6", "$5-$6", "5$ or 6$", "US$5 {or US$", "$HOME/$USER", "${A}/${B}", "$$", "$$$ and $$$", "$ { $"),
        *(r"\$a{\$", "`$a{$`", "```sh\necho $a{$\n```", "$a{\n\nb$"),
    ],
)
def test_other_dollar_signs_stay_text(project, text):
    assert "<math" not in render_blocks(text)
    ops = project.build(json.dumps({"ops": {"A": {"summary": "A.", "description": text, "kernel": "none"}}}))
    assert text in inspect.getdoc(ops.a)


@pytest.mark.parametrize("formula", [r"$\href{javascript:a}{b}$", r"$\color{red} x$", r"$\input{secret}$"])
def test_links_files_and_styles_are_shown_as_written(formula):
    assert render_blocks(formula) == f"<p><code>{formula}</code></p>\n"


def test_common_commands_are_typeset():
    page = render_blocks(r"$a \lt \dots \iff \stackrel{d}{=} \big( b \big)$")
    assert re.sub(r"<[^>]*>|\s", "", page) == "a&lt;…⟺=d(b)"


def test_bad_formulas_from_elsewhere_are_escaped():
    escaped = escape_bad_formulas(r"$$a{$$ and $b$")
    assert [formula[0] for formula in find_formulas(escaped)] == ["$b$"]


def test_a_markdown_page_keeps_the_meaning_of_a_formula():
    assert markdown.prose(r"$a<b, f[x](y:z), \{ab=c\}$") == r"$a< b, f[x] (y:z), \lbrace ab=c\}$"


class MathematicsOnly(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert re.fullmatch("p|a|em|code|m[a-z]+", tag)
        for name, value in attrs:
            assert not re.match("on|src|style", name)
            assert "href" not in name or (tag == "a" and not value.startswith("javascript"))


PIECES = [r"\text{<script>}", r'\hspace{" onclick="a}', r"\href{javascript:a}{b}", r"\operatorname{<b>}", "</math>"]
PIECES += [r"\mathrm{<img src=a>}", "<", "&", "x", "$", "^", r"\\", "[a](", ")", '"', " https://a.org/"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
def test_no_formula_carries_markup(latex):
    MathematicsOnly().feed(render_blocks(f"${latex}$ $${latex}$$") + render_reference(f"A {latex}"))
