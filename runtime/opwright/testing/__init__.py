"""Testing the ops of a generated package against their definitions. `opwright verify` is built on this.

In a test module, `test_op = op_tests("my_ops")` tests every op under pytest, and `verify_op` tests a single one.
"""

from opwright.testing.feeding import Fed
from opwright.testing.handles import Packing, packing_of
from opwright.testing.reports import Failure, Report, Status, summary
from opwright.testing.suites import op_tests, ops_in
from opwright.testing.verification import verify_op

__all__ = ["Failure", "Fed", "Packing", "Report", "Status", "op_tests", "ops_in", "packing_of", "summary", "verify_op"]
