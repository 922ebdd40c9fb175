from opwright.testing import op_tests
from tests.backends.native.reruns import no_reruns  # noqa: F401 (it is a fixture)

# The targets are tested in tests/frameworks.
test_op = op_tests("opwright_ops", targets=())
