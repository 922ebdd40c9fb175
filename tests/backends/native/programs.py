"""Programs that are written directly in primitives."""

from opwright.backends.native.executable import Executable
from opwright.backends.native.stages import check_support
from opwright.backends.primitives import Block


def make_program(function, *arrays):
    """`function` takes a value for each array, and returns a list of values."""
    program = Block(check_support)
    program.results = program.build(function, *[program.add_parameter(x.dtype, x.shape) for x in arrays])
    return program


def run_primitives(function, *arrays):
    return Executable(None, make_program(function, *arrays))(*arrays)
