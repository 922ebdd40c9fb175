"""The standard ops that are primitives under another name, each with the rule that decodes its arguments."""

from opwright.backends.primitives.rules import arithmetic as arithmetic
from opwright.backends.primitives.rules import arrangement as arrangement
from opwright.backends.primitives.rules import control as control
from opwright.backends.primitives.rules import diagonals as diagonals
from opwright.backends.primitives.rules import einsum as einsum
from opwright.backends.primitives.rules import fourier as fourier
from opwright.backends.primitives.rules import indexing as indexing
from opwright.backends.primitives.rules import linear_algebra as linear_algebra
from opwright.backends.primitives.rules import lists as lists
from opwright.backends.primitives.rules import non_finite as non_finite
from opwright.backends.primitives.rules import reductions as reductions
from opwright.backends.primitives.rules import resizing as resizing
from opwright.backends.primitives.rules import searching as searching
from opwright.backends.primitives.rules import windows as windows
