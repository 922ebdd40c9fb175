"""Without its extra, an op says what to install, and its neighbours still work."""

import re
import subprocess
import sys
from pathlib import Path

WITHOUT_TEXT = """
import sys
sys.modules["farmhash"] = sys.modules["re2"] = None
import opwright as ow, opwright_ops as ops
assert ops.string_join(["a", "b"]) == b"ab"
for call in (lambda: ops.string_to_hash_bucket_fast("a", 3), lambda: ops.static_regex_full_match("a", "a")):
    try:
        call()
    except ow.OpError as error:
        print(error)
from opwright.testing import verify_op
print(verify_op(ops.string_to_hash_bucket_fast).status.value)
"""


def test_text_ops_name_their_extra():
    result = subprocess.run([sys.executable, "-c", WITHOUT_TEXT], stdout=subprocess.PIPE, text=True, check=True)
    assert re.findall("pip install (.*)", result.stdout) == ["pyfarmhash", "google-re2"]
    assert result.stdout.endswith("without a kernel\n")


def test_nothing_says_to_install_opwright_by_its_bare_name():
    root = Path(__file__).parents[1]
    folders = ("docs", "examples", "generator", "opdefs", "runtime", "templates")
    paths = [*root.glob("*.md"), *(path for folder in folders for path in (root / folder).rglob("*"))]
    texts = {
        path: path.read_text("utf-8") for path in paths if path.suffix in (".jinja", ".md", ".py", ".toml", ".yaml")
    }
    bare = re.compile(r"""opwright\[|(install|add) ['"]?opwright\b(?! @)|["']opwright *[<>=~]=""")
    assert [path for path, text in texts.items() if bare.search(text)] == []
