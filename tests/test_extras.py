"""Without its extra, an op says what to install, and its neighbours still work."""

import subprocess
import sys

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
    assert result.stdout.count("pip install 'opwright[text]'") == 2
    assert result.stdout.endswith("without a kernel\n")
