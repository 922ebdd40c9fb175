"""What the generator knows about NumPy, which it never imports, for the formulas that are traced."""

from __future__ import annotations

ARRAY_METHODS = frozenset(
    {
        *("all", "any", "argmax", "argmin", "argsort", "astype", "clip", "conj", "conjugate", "copy", "cumprod"),
        *("cumsum", "diagonal", "dot", "flatten", "max", "mean", "min", "nonzero", "prod", "ravel", "repeat"),
        *("reshape", "round", "squeeze", "std", "sum", "swapaxes", "take", "trace", "transpose", "var"),
    }
)
IN_PLACE_METHODS = frozenset({"fill", "partition", "put", "resize", "sort"})

ARRAY_ATTRIBUTES = frozenset({"T", "mT", "real", "imag"})
RESULT_FIELDS = frozenset({"eigenvalues", "eigenvectors", "sign", "logabsdet", "Q", "R", "U", "S", "Vh"})
"""The fields of the named tuples that `np.linalg` returns."""

SHAPE_ATTRIBUTES = {"shape": "shape", "ndim": "rank", "size": "size", "dtype": "dtype"}
"""Each is another spelling of a built-in."""

INSPECTING_FUNCTIONS = frozenset({"iscomplexobj", "isrealobj", "ndim", "result_type", "shape", "size"})
"""They read only shapes and dtypes, so a condition may use them."""

DISCRETE_FUNCTIONS = frozenset(
    {
        *("all", "any", "argmax", "argmin", "argsort", "count_nonzero", "equal", "greater", "greater_equal"),
        *("isclose", "isfinite", "isinf", "isnan", "less", "less_equal", "not_equal", "searchsorted"),
    }
)
"""These functions and methods return masks or integers, whatever they are given."""

CREATION_FUNCTIONS = frozenset({"arange", "eye", "full", "ones", "zeros"})
"""They make an array from sizes, which are tracers wherever a graph does not know them."""

PARTLY_DISPATCHED = frozenset({"array", "asanyarray", "asarray", "repeat", "take"})
"""NumPy would not notice a tracer in some or all of the arguments of these functions."""

METHODS_WITH_ARRAY_ARGUMENTS = frozenset({"clip", "dot", "repeat", "take"})
"""A plain array's method cannot be given a tracer, so these are spelt as the functions of the same names."""

UFUNCS = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "//": "floor_divide",
    "%": "remainder",
    "**": "power",
    "@": "matmul",
    "&": "bitwise_and",
    "|": "bitwise_or",
    "==": "equal",
    "!=": "not_equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
}
"""The function that each binary operator stands for."""
