from opwright.testing import op_tests

test_op = op_tests("opwright_ops")
