import pytest

from opwright.testing import op_tests
from tests.backends.native.reruns import no_reruns, only_intended_reruns  # noqa: F401 (they are fixtures)

pytestmark = pytest.mark.usefixtures("only_intended_reruns")
test_op = op_tests("opwright_ops", targets=[])  # `tests/frameworks/` has the targets
