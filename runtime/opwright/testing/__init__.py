"""Testing every op of a generated package from its definition alone."""

from opwright.testing.feeding import Fed
from opwright.testing.handles import Packing, packing_of
from opwright.testing.reports import Failure, Report, Status, summary
from opwright.testing.suites import op_tests, ops_in
from opwright.testing.verification import verify_op

__all__ = ["Failure", "Fed", "Packing", "Report", "Status", "op_tests", "ops_in", "packing_of", "summary", "verify_op"]
