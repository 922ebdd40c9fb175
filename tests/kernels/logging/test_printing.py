import numpy as np
from numpy.testing import assert_array_equal

import opwright as ow
import opwright_ops as ops


def test_print_writes_on_every_compiled_call(capsys):
    function = ow.jit(lambda x: ops.raw.Print(x, [x], "x is "))
    for value in (1, 2):
        assert_array_equal(function(np.int32([value])), [value])
    assert capsys.readouterr().err == "x is [1]\nx is [2]\n"


def test_floats_are_formatted_with_tensorflows_digits():
    assert ops.string_format([np.float32([0.1, 1234567, -2.6902351, np.nan])], "%s") == b"[0.1 1234567 -2.69023514 nan]"
