from opwright.testing import op_tests

# One test per op: its examples, dtypes, shape rule, traits and derivatives.
test_op = op_tests("science")
