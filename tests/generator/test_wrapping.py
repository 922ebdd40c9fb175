"""Long lines of generated code are broken without a change of meaning."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright_gen.views.docstring_wrapping import wrap_docstring
from opwright_gen.views.literals import literal
from opwright_gen.views.wrapping import WIDEST_LINE, wrap_code

FORMS = [
    "call({}, key={})",
    "call(*{}, {})",
    "({} + {})",
    "(-{} * {})",
    "({} if flag else {})",
    "({} and not {})",
    "({} <= {})",
    "[{} for a, b in {} if a]",
    "table[{}:, {}]",
    "table[{}:{}]",
    "({},)[{}]",
    "{{{}: {}}}",
    "call(lambda a, b: {} or {})",
    "call({}).method({})",
]
TEXT = st.text(st.sampled_from("ab \"'\\\n#(],é\x00\u2028"), max_size=150)
LEAVES = st.sampled_from(["x", "-1e-07", "a_rather_long_name.of_an_attribute"]) | (TEXT | st.binary()).map(literal)
EXPRESSIONS = st.recursive(
    LEAVES, lambda parts: st.builds(str.format, st.sampled_from(FORMS), parts, parts), max_leaves=12
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(EXPRESSIONS, EXPRESSIONS, st.sampled_from(["return {} - {}", "a, b = {}, {}", "return {}, {}", "call({}, {})"]))
def test_wrapped_code_is_the_same_code(first, second, statement):
    code = f"def f():\n    {statement.format(first, second)}"
    assert ast.dump(ast.parse(wrap_code(code))) == ast.dump(ast.parse(code))


@pytest.mark.parametrize(
    "line",
    [
        f"x = {list(range(100))}",
        f"x = {literal('word ' * 60)}",
        f"x = {literal('w' * 300)}",
        f"x = {' + '.join(['a_long_name'] * 30)}",
        f"def f({', '.join(f'parameter_{index}: int = 1' for index in range(12))}) -> None: ...",
    ],
)
def test_no_line_is_too_wide(line):
    assert max(map(len, wrap_code(line).splitlines())) <= WIDEST_LINE


def test_arguments_go_one_to_a_line():
    first, second = "a" * 70, "b" * 70
    assert wrap_code(f"y = call({first}, {second})") == f"y = call(\n    {first},\n    {second},\n)"


def test_a_docstring_keeps_its_words_and_its_code():
    words = "word " * 50 + "end"
    code = f"```\n{words}\n\n{words}\n```\n\n>>> {words}"
    prose, _, rest = wrap_docstring(f"{words}\n\nArgs:\n    x: {words}\n\n{code}").partition("```")
    assert max(map(len, prose.splitlines())) <= WIDEST_LINE - 4
    assert prose.split() == f"{words} Args: x: {words}".split()
    assert f"```{rest}" == code
