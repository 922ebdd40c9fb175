import pytest

from opwright.testing import op_tests

pytest.importorskip("torch")

test_op = op_tests("opwright_ops", targets=["torch"], numpy=False)
