import pytest

import opwright as ow
import opwright_ops as ops


def test_a_pattern_that_makes_backtracking_explode_is_harmless():
    assert not ops.static_regex_full_match("a" * 5000, "(a+)+b")


def test_bad_patterns_and_numerals_are_refused():
    with pytest.raises(ow.OpError, match="not a regular expression"):
        ops.static_regex_full_match("a", "(")
    with pytest.raises(ow.OpError, match="group from 0 to 0"):
        ops.static_regex_replace("a", "a", r"\1")
    for text in ("1_0", "1.5", "2147483648", ""):
        with pytest.raises(ow.OpError, match="not a number of dtype int32"):
            ops.string_to_number(text, "int32")
