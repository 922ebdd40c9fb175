"""Text in a definition stays text, in code and in pages."""

import ast
import html
import inspect
import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from opwright_gen.views import markdown
from opwright_gen.views.literals import docstring, literal

PIECES = [
    *("<script>", "<img src=x onerror=a>", "<!--", "<javascript:a>", "<", ">", "&", "\\", "|", '"', '"""', "'"),
    *("`", "``", "```", "~~~", "\n", "\n\n", "\n```\n", "    ", "> ", "- ", "\r", "\0", "\u2028", "\t", " ", "a"),
    *("[a]", "![a]", "[", "]", "(", ")", ":", "(javascript:a)", ": javascript:a", "(JaVa&#115;cript:a)", "(data:a)"),
    *("(https://a.org", "(a.md)", "{", "}", "{onclick=a}", "$", "$$"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def rendered(page):
    renderer = MarkdownIt("commonmark").enable("table")
    renderer.validateLink = lambda address: True  # as lenient as the most lenient
    return renderer.render(page)


class Harmless(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert re.fullmatch(r"a|img|p|pre|code|[uo]l|li|blockquote|h[1-6r]|br|em|strong|t[a-z]+", tag)
        for name, value in attrs:
            assert name in ("href", "src", "alt", "title", "class")
            assert name not in ("href", "src") or value.startswith("https://") or ":" not in value

    def handle_comment(self, data):
        raise AssertionError(data)


@settings(max_examples=500)
@given(TEXTS, TEXTS)
@example("[a](`<script>`)", "`a|<script>`")
@example("- ```\n<script>\n```", "[a]: javascript:a\n\n[a]")
def test_no_text_becomes_html_or_script(first, second):
    line = markdown.cell(markdown.prose(" ".join(second.split())))
    parts = [markdown.prose(first), markdown.prose(second), markdown.code(first), markdown.block(second)]
    page = rendered("\n\n".join([*parts, f"| a |\n|---|\n| {line} |", "# The end"]))
    Harmless().feed(page)
    assert page.endswith("<h1>The end</h1>\n")


@pytest.mark.parametrize(
    "text",
    [
        "If `x < y` or a <= b, see [this](https://a.org/b?c=1&d#e), [that](nn.md#relu) and {1, 2}.",
        "An artist, \U0001f469\u200d\U0001f3a8, and 5\xa0km.",
        "A list:\n\n- **one**\n- `two[0]`\n\n```c\nif (a<b) { c = d[0](e); }\n```\n\n[a]: https://a.org",
    ],
)
def test_ordinary_markdown_is_kept(text):
    assert markdown.prose(text) == text


def test_attribute_lists_are_disarmed():
    assert "{" not in markdown.prose("[a](b){: onclick=c } *d*{e `f` onclick=g}")


@settings(max_examples=300)
@given(TEXTS)
def test_no_text_can_end_a_docstring_or_a_string(text):
    assert ast.literal_eval(literal(text)) == text
    assert ast.literal_eval(docstring(text)).split() == text.split()


@pytest.mark.parametrize(
    "text", ['a """ b', "C:\\new\\x\\N", "{{ x }} {% y %}", "<script>a()</script>", 'say "hi"', "`<b>`"]
)
def test_the_docstring_and_the_page_hold_the_same_text(project, text):
    quoted = json.dumps(text)
    ops = project.build(
        f"""
        ops:
          Say:
            summary: {quoted}
            description: {quoted}
            attrs: {{word: {{type: string, default: {quoted}, description: {quoted}}}}}
            kernel: none
        """
    )
    assert inspect.getdoc(ops.say).startswith(f"{text}\n\n{text}\n\n")
    assert inspect.signature(ops.say).parameters["word"].default == text
    page = rendered(project.files()["docs/a.md"].decode().partition("\n")[2])
    Harmless().feed(page)
    assert html.unescape(re.sub("</?code>", "", page)).count(f"<p>{text.strip('`')}</p>") == 2


def test_control_characters_do_not_make_a_page_stale(project):
    project.build('ops: {Say: {summary: A., description: "a\\rb\\0", kernel: none}}')
    project.generate("--check")
