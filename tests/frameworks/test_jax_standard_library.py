import pytest

from opwright.testing import op_tests

pytest.importorskip("jax")

test_op = op_tests("opwright_ops", targets=["jax"], numpy=False)
