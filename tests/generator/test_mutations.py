"""Any mutation of a valid file either generates code that imports, or gives a diagnostic."""

import re
import shutil
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

FILES = [path.read_text() for path in sorted(Path(__file__).parent.glob("libraries/signatures/*.yaml"))]
WORDS = sorted({word for text in FILES for word in re.findall(r"\w+", text)})
ODDITIES = [
    *"[]{}(),:*&!|>'\"#-.=@\\\t\n\0é",
    *("", "[]", "{}", "null", "none", "~", "1e999", "-1", "1j", "a:b", "lambda", "None", "<<: ", "---\n", "x.y", "*x"),
    *("[[1], 2]", "{a: b}", "N * T", "real(T)", "x[::2]", "(x, x)", "not x", "[a for a in x]", "f'{x}'", "(yield)"),
]


@st.composite
def mutants(draw):
    text = draw(st.sampled_from(FILES))
    for _ in range(draw(st.integers(1, 2))):
        unit = draw(st.sampled_from([r"\w+", r"(?<=: ).+", r".*\n", r"\W"]))
        start, end = draw(st.sampled_from([found.span() for found in re.finditer(unit, text)]))
        lines = st.sampled_from(text.splitlines(keepends=True))
        new = draw(st.just("") | lines if unit == r".*\n" else st.sampled_from(WORDS) | st.sampled_from(ODDITIES))
        text = text[:start] + new + text[end:]
    return text


@settings(max_examples=settings().max_examples * 3)
@given(text=mutants())
def test_a_mutant_imports_or_is_diagnosed(project, text):
    shutil.rmtree("my_ops", ignore_errors=True)
    project.write("defs/a.yaml", text.encode())
    result = project.generate(status=None)
    if result.exit_code == 0:
        package = project.load()
        assert all(callable(getattr(package.raw, name)) for name in package.raw.__all__)
    else:
        assert re.match(r"defs/a.yaml:\d+:\d+: ", result.stderr) or "holds no definitions" in result.stderr
        assert not Path("my_ops").exists()
