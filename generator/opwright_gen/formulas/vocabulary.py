"""What a formula may use besides the op's own names: operators, built-in functions and constants."""

from __future__ import annotations

import ast
import enum
from typing import NamedTuple


class Context(enum.Enum):
    """Where a formula stands, which decides what its names and operators mean."""

    KERNEL = enum.auto()
    """NumPy code over arrays."""
    SHAPE = enum.auto()
    """`shape` and `requires`: Python arithmetic over sizes, which may be unknown."""
    OPS = enum.auto()
    """Gradients, decompositions and batching rules: calls of other ops."""


class Operator(NamedTuple):
    symbol: str
    precedence: int
    op: str | None = None
    """The standard op that it means between arrays."""
    function: str | None = None
    """Its function in Python's `operator` module."""


CONDITIONAL, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, UNARY, POWER, ATOM = range(14)

# The one place where the generator names ops.
OPERATORS: dict[type[ast.AST], Operator] = {
    ast.Add: Operator("+", SUM, "AddV2", "add"),
    ast.Sub: Operator("-", SUM, "Sub", "sub"),
    ast.Mult: Operator("*", PRODUCT, "Mul", "mul"),
    ast.Div: Operator("/", PRODUCT, "Div", "truediv"),
    ast.FloorDiv: Operator("//", PRODUCT, "FloorDiv"),
    ast.Mod: Operator("%", PRODUCT, "FloorMod"),
    ast.MatMult: Operator("@", PRODUCT, "BatchMatMulV2"),
    ast.Pow: Operator("**", POWER, "Pow"),
    ast.BitAnd: Operator("&", BIT_AND, "LogicalAnd"),
    ast.BitOr: Operator("|", BIT_OR, "LogicalOr"),
    ast.BitXor: Operator("^", BIT_XOR),
    ast.LShift: Operator("<<", SHIFT),
    ast.RShift: Operator(">>", SHIFT),
    ast.USub: Operator("-", UNARY, "Neg", "neg"),
    ast.UAdd: Operator("+", UNARY),
    ast.Invert: Operator("~", UNARY, "LogicalNot"),
    ast.Not: Operator("not ", NOT),
    ast.And: Operator("and", AND),
    ast.Or: Operator("or", OR),
    ast.Eq: Operator("==", COMPARISON, "Equal"),
    ast.NotEq: Operator("!=", COMPARISON, "NotEqual"),
    ast.Lt: Operator("<", COMPARISON, "Less"),
    ast.LtE: Operator("<=", COMPARISON, "LessEqual"),
    ast.Gt: Operator(">", COMPARISON, "Greater"),
    ast.GtE: Operator(">=", COMPARISON, "GreaterEqual"),
    ast.Is: Operator("is", COMPARISON),
    ast.IsNot: Operator("is not", COMPARISON),
    ast.In: Operator("in", COMPARISON),
    ast.NotIn: Operator("not in", COMPARISON),
}


class Builtin(NamedTuple):
    spelling: str
    """`.attribute` of its argument, or the function that generated code calls."""
    arity: int | None = 1
    takes_arrays: bool = False
    gives_array: bool = False


_PYTHON = {
    name: Builtin(name, None)
    for name in (
        *("abs", "all", "any", "bool", "divmod", "enumerate", "float", "int", "list", "max", "min", "range"),
        *("reversed", "round", "set", "slice", "sorted", "sum", "tuple", "zip"),
    )
}
_EVERYWHERE = _PYTHON | {
    "len": Builtin("len"),
    "ceil": Builtin("rt.shapes.ceil"),
    "floor": Builtin("rt.shapes.floor"),
    "shape": Builtin(".shape", takes_arrays=True),
    "rank": Builtin(".ndim", takes_arrays=True),
    "size": Builtin(".size", takes_arrays=True),
    "dtype": Builtin(".dtype", takes_arrays=True),
    "real": Builtin("rt.real_dtype"),
    "complex": Builtin("rt.complex_dtype"),
    "prod": Builtin("rt.shapes.product"),
    "flat": Builtin("rt.shapes.flat"),
    "broadcast": Builtin("rt.shapes.broadcast", None),
}
BUILTINS = {
    Context.KERNEL: _EVERYWHERE | {"value": Builtin("rt.shapes.value_of")},
    Context.SHAPE: _EVERYWHERE
    | {
        "max": Builtin("rt.shapes.maximum", None),
        "min": Builtin("rt.shapes.minimum", None),
        "merge": Builtin("rt.shapes.merge", None),
        "broadcasts": Builtin("rt.shapes.broadcasts", None),
        "holding": Builtin("rt.shapes.Holding", 2),
        "contents": Builtin("rt.contents", takes_arrays=True, gives_array=True),
    },
    Context.OPS: _EVERYWHERE
    | {
        "shape": Builtin("_fx.shape", takes_arrays=True),
        "rank": Builtin("_fx.rank", takes_arrays=True),
        "size": Builtin("_fx.size", takes_arrays=True),
        "broadcast": Builtin("_fx.broadcast", None),
        "conj": Builtin("_fx.conj", takes_arrays=True, gives_array=True),
        "unbroadcast": Builtin("_fx.unbroadcast", 2, takes_arrays=True, gives_array=True),
        "value": Builtin("_fx.value", takes_arrays=True),
        "shifted": Builtin("_fx.shifted", takes_arrays=True),
        "used": Builtin("_fx.used", takes_arrays=True),
    },
}
ON_ARRAYS = {
    name: Builtin(f"_fx.{function}", arity, takes_arrays=True, gives_array=True)
    for name, function, arity in (
        ("real", "real", 1),
        ("abs", "absolute", 1),
        ("max", "maximum", None),
        ("min", "minimum", None),
        ("sum", "total", None),
    )
}
"""What these built-ins are among ops when they are given arrays, instead of numbers or a dtype."""

PYTHON_TYPES = ("bytes", "complex", "float", "int", "object", "str")
"""For kernels, as in `x.astype(float)`."""

CONSTANTS = {"pi": "np.pi", "inf": "np.inf", "nan": "np.nan"}
