"""Products of vectors, matrices and arrays."""

from __future__ import annotations

import functools
import math
import operator
import string
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opwright.arrays.numpy.functions.arrangement import expand_dims, moveaxis, stack
from opwright.arrays.numpy.promotion import as_type, promote, promote_arrays, rank_of
from opwright.arrays.numpy.table import implement_all, implements
from opwright.core.errors import OpTypeError, OpValueError
from opwright.core.linalg_errors import OpLinAlgError
from opwright.dispatch.conversion import as_operand
from opwright.dispatch.fast_paths import are_all
from opwright.rules import formulas
from opwright_ops import raw

_GUESSED_SIZE = 8
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _is_narrow(dtype: Any) -> bool:
    """Whether this is one of the small dtypes that NumPy can multiply matrices of, and the ops cannot."""
    return bool(dtype.kind in "bi" and dtype.itemsize < 4)


def _multiply_widened(multiply: Callable[..., Any], *operands: Any) -> Any:
    """Narrowing the result wraps it, or tests it, as the narrow arithmetic would have."""
    return as_type(multiply(*(as_type(operand, np.int64) for operand in operands)), operands[0].dtype)


@implements("matmul")
def matmul(a: Any, b: Any) -> Any:
    if _is_narrow(a.dtype):
        return _multiply_widened(matmul, a, b)
    ranks = rank_of(a), rank_of(b)
    if ranks == (2, 2):
        return raw.MatMul(a, b)
    if 0 in ranks:
        raise OpValueError("matmul cannot take a scalar; use `*`")
    if max(ranks) <= 2:
        return raw.DotProduct(a, b)
    left, right = raw.ExpandDims(a, 0) if ranks[0] == 1 else a, raw.ExpandDims(b, 1) if ranks[1] == 1 else b
    product = raw.BatchMatMulV2(left, right)
    return raw.Squeeze(product, (-2 if ranks[0] == 1 else -1,)) if 1 in ranks else product


@implements("vecdot")
def vecdot(a: Any, b: Any) -> Any:
    lengths = {x.shape[-1] if x.shape else None for x in (a, b)}
    if () in (a.shape, b.shape) or len(lengths - {None}) > 1:
        raise OpValueError(f"np.vecdot takes vectors of one length, got shapes {a.shape} and {b.shape}")
    if None in lengths:  # Unlike Mul, Einsum will check the lengths.
        return _contract([formulas.conj(a), b], ["...i", "...i"], "...")
    return np.sum(formulas.conj(a) * b, -1, a.dtype)


def _check_ranks(name: str, a: Any, b: Any, least: tuple[int, int]) -> None:
    if rank_of(a) < least[0] or rank_of(b) < least[1]:
        raise OpValueError(f"np.{name} needs arrays of at least {least} axes, got shapes {a.shape} and {b.shape}")


@implements("matvec")
def matvec(a: Any, b: Any) -> Any:
    _check_ranks("matvec", a, b, (2, 1))
    return matmul(a, b[..., None])[..., 0]


@implements("vecmat")
def vecmat(a: Any, b: Any) -> Any:
    _check_ranks("vecmat", a, b, (1, 2))
    return matmul(formulas.conj(a)[..., None, :], b)[..., 0, :]


def _with_shape(x: Any, sizes: list[Any]) -> Any:
    """For values within a composition only: a tape could not tell a result from the argument that it is."""
    return x if are_all(sizes, int) and tuple(sizes) == x.shape else raw.Reshape(x, sizes)


def _as_vector(x: Any) -> Any:
    x = as_operand(x)
    return x if x.ndim == 1 else raw.Reshape(x, (-1,))


@implements("tensordot", "linalg.tensordot")
def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    a, b = promote_arrays(a, b)
    first, second = (range(-axes, 0), range(axes)) if isinstance(axes, (int, np.integer)) else axes
    first, second = normalize_axis_tuple(first, a.ndim), normalize_axis_tuple(second, b.ndim)
    pairs = ({a.shape[i], b.shape[j]} - {None} for i, j in zip(first, second, strict=True))
    if len(first) != len(second) or any(len(sizes) > 1 for sizes in pairs):
        raise OpValueError(f"the summed axes of shapes {a.shape} and {b.shape} differ in size")
    rows, columns = ([axis for axis in range(x.ndim) if axis not in summed] for x, summed in ((a, first), (b, second)))

    def matrix(x: Any, *groups: Any) -> Any:
        sizes = [math.prod(formulas.shape(x)[axis] for axis in group) for group in groups]
        order = [axis for group in groups for axis in group]
        return _with_shape(x if order == sorted(order) else raw.Transpose(x, order), sizes)

    shape = [*(formulas.shape(a)[axis] for axis in rows), *(formulas.shape(b)[axis] for axis in columns)]
    return _with_shape(matmul(matrix(a, rows, first), matrix(b, second, columns)), shape)


@implements("dot")
def dot(a: Any, b: Any) -> Any:
    a, b = promote_arrays(a, b)
    if 0 in (a.ndim, b.ndim):
        return a * b
    return matmul(a, b) if b.ndim <= 2 else tensordot(a, b, (-1, -2))


@implements("inner")
def inner(a: Any, b: Any) -> Any:
    a, b = promote_arrays(a, b)
    return a * b if 0 in (a.ndim, b.ndim) else tensordot(a, b, (-1, -1))


@implements("linalg.multi_dot")
def multi_dot(arrays: Any) -> Any:
    if len(arrays) < 2:
        raise OpValueError(f"np.linalg.multi_dot needs at least two arrays, got {len(arrays)}")
    first, *middle, last = arrays = [as_operand(array) for array in arrays]
    if middle and not (all(x.ndim in (2, None) for x in middle) and {first.ndim, last.ndim} <= {1, 2, None}):
        raise OpLinAlgError("np.linalg.multi_dot takes matrices, with perhaps a vector at either end")
    return functools.reduce(dot, arrays)


@implements("kron")
def kron(a: Any, b: Any) -> Any:
    a, b = (expand_dims(x, tuple(range(max(np.ndim(a), np.ndim(b)) - x.ndim))) for x in promote_arrays(a, b))
    blocks = expand_dims(a, tuple(range(1, 2 * a.ndim, 2))) * expand_dims(b, tuple(range(0, 2 * b.ndim, 2)))
    return raw.Reshape(blocks, [m * n for m, n in zip(a.shape, b.shape, strict=True)])


@implements("linalg.cross")
def cross_vectors(x1: Any, x2: Any, *, axis: int = -1) -> Any:
    a, b = (moveaxis(x, axis, -1) for x in promote_arrays(x1, x2))
    if not {a.shape[-1], b.shape[-1]} <= {3, None}:
        raise OpValueError(f"a cross product takes vectors of 3 elements, got {a.shape[-1]} and {b.shape[-1]}")
    if a.dtype.kind in "fiu":
        return moveaxis(raw.Cross(*np.broadcast_arrays(a, b)), -1, axis)
    return stack([a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


@implements("cross")
def cross(a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> Any:
    """A vector of two elements lies in the plane of the first two axes."""
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    a, b = (moveaxis(x, each, -1) for x, each in zip(promote_arrays(a, b), (axisa, axisb), strict=True))
    if a.shape[-1] == 2 == b.shape[-1]:
        return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    if (a.shape[-1], b.shape[-1]) == (3, 2):
        return -cross(b, a, axisc=axisc)
    if (a.shape[-1], b.shape[-1]) == (2, 3):
        return stack([a[..., 1] * b[..., 2], -a[..., 0] * b[..., 2], cross(a, b[..., :2])], axisc)
    return moveaxis(cross_vectors(a, b), -1, axisc)


@implements("outer")
def outer(a: Any, b: Any) -> Any:
    a, b = promote(_as_vector(a), _as_vector(b))
    return _multiply_widened(outer, a, b) if _is_narrow(a.dtype) else raw.OuterProduct(a, b)


@implements("linalg.outer")
def outer_of_vectors(x1: Any, x2: Any) -> Any:
    if (np.ndim(x1), np.ndim(x2)) != (1, 1):
        raise OpValueError(f"np.linalg.outer takes vectors, got shapes {np.shape(x1)} and {np.shape(x2)}")
    return np.outer(x1, x2)


@implements("vander")
def vander(x: Any, N: int | None = None, increasing: bool = False) -> Any:
    if rank_of(x) != 1:
        raise OpValueError(f"np.vander takes a vector, got shape {x.shape}")
    x, count = as_type(x, np.promote_types(x.dtype, int)), len(x) if N is None else operator.index(N)
    if count < 0:
        raise OpValueError(f"`N` must not be negative, got {N}")
    powers = np.arange(count)
    return x[:, None] ** (powers if increasing else powers[::-1])


def _locate_labels(term: str) -> list[tuple[str, int]]:
    """Each label of a term with its axis. Those after an ellipsis are counted from the end."""
    before, _, after = term.partition("...")
    return [*zip(before, range(len(before)), strict=True), *zip(after, range(-len(after), 0), strict=True)]


def _drop_broadcast_axes(terms: list[str], arrays: list[Any]) -> None:
    """NumPy stretches an axis of size 1 to match its label in another operand, which is as if it were not there."""
    sizes: list[dict[str, Any]] = [{} for _ in terms]
    for term, array, own in zip(terms, arrays, sizes, strict=True):
        labels = _locate_labels(term)
        if len(labels) > array.ndim or (len(labels) < array.ndim and "..." not in term):
            raise OpValueError(f"the subscripts {term!r} do not fit an array of shape {array.shape}")
        for label, axis in labels:
            if len({own.setdefault(label, array.shape[axis]), array.shape[axis]} - {None}) > 1:
                raise OpValueError(f"the axes labelled `{label}` of shape {array.shape} differ in size")
    stretched = {label for own in sizes for label, size in own.items() if size != 1}
    for place, (term, own) in enumerate(zip(terms, sizes, strict=True)):
        if dropped := {label for label in stretched if own.get(label) == 1}:
            arrays[place] = raw.Squeeze(arrays[place], [axis for each, axis in _locate_labels(term) if each in dropped])
            terms[place] = "".join(each for each in term if each not in dropped)


@functools.lru_cache(maxsize=256)
def _plan_contraction(equation: str, *shapes: Any) -> list[Any]:
    """The places of the operands to contract at each step. The result of a step goes to the end of the list."""
    if any(None in shape for shape in shapes):  # The labels alone then decide, as if all sizes were alike.
        shapes = tuple((_GUESSED_SIZE,) * len(shape) for shape in shapes)
    stand_ins = [np.broadcast_to(0.0, shape) for shape in shapes]
    return list(np.einsum_path(equation, *stand_ins, optimize=("greedy", 2**62))[0][1:])


def _contract(arrays: list[Any], terms: list[str], output: str) -> Any:
    equation = f"{','.join(terms)}->{output}"
    if arrays[0].dtype.kind == "b":
        return _multiply_widened(lambda *operands: raw.Einsum(operands, equation), *arrays)
    return raw.Einsum(arrays, equation)


def _spell_sublists(arguments: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    """The subscripts and operands of a call such as `np.einsum(a, [0, 1], b, [1, 2], [0, 2])`."""

    def spell(labels: Any) -> str:
        if not all(label is ... or 0 <= operator.index(label) < len(_LETTERS) for label in labels):
            raise OpValueError(f"the labels of np.einsum must lie between 0 and {len(_LETTERS) - 1}, got {labels}")
        return "".join("..." if label is ... else _LETTERS[label] for label in labels)

    output = f"->{spell(arguments[-1])}" if len(arguments) % 2 else ""
    return ",".join(map(spell, arguments[1::2])) + output, arguments[:-1:2]


@implements("einsum")
def einsum(
    subscripts: Any, *operands: Any, optimize: Any = False, dtype: Any = None, order: Any = "K", casting: Any = "safe"
) -> Any:
    """The order of contraction is always planned, since every intermediate array is kept for the gradient."""
    if not isinstance(subscripts, str):
        subscripts, operands = _spell_sublists((subscripts, *operands))
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if not arrow:
        output = "..." * ("..." in inputs) + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    is_view = len(operands) == 1 and all(c in output for c in inputs if c.isalpha())  # NumPy then ignores `dtype`.
    if dtype is not None and not is_view:
        if not all(np.can_cast(as_operand(each).dtype, dtype, casting) for each in operands):
            raise OpTypeError(f"the operands of np.einsum cannot be cast to {np.dtype(dtype)} by the rule {casting!r}")
        operands = tuple(as_type(as_operand(each), dtype) for each in operands)
    if any(output.count(label) > 1 for label in output if label != "."):
        raise OpValueError(f"the output of {subscripts!r} repeats a label")
    terms, arrays = inputs.split(","), promote_arrays(*operands)
    if len(terms) != len(arrays):
        raise OpValueError(f"{subscripts!r} has subscripts for {len(terms)} operands, got {len(arrays)}")
    path = [(0, 1)] * len(terms)
    if all(array.shape is not None for array in arrays):
        _drop_broadcast_axes(terms, arrays)
        if len(terms) > 2:
            path = _plan_contraction(f"{','.join(terms)}->{output}", *(array.shape for array in arrays)) + path
    for step in path:
        if len(terms) <= 2:  # The op takes no more operands than this.
            break
        places = sorted(step[:2], reverse=True)
        pair, pair_terms = [arrays.pop(place) for place in places], [terms.pop(place) for place in places]
        labels, later = "".join(pair_terms), "".join(terms) + output
        kept = "..." * ("..." in labels) + "".join(c for c in string.ascii_letters if c in labels and c in later)
        arrays.append(_contract(pair, pair_terms, kept))
        terms.append(kept)
    return _contract(arrays, terms, output)


implement_all(
    {
        "linalg.matmul": lambda a, b: matmul(*promote_arrays(a, b)),
        "linalg.vecdot": lambda x1, x2, *, axis=-1: np.vecdot(np.moveaxis(x1, axis, -1), np.moveaxis(x2, axis, -1)),
        "vdot": lambda a, b: dot(formulas.conj(_as_vector(a)), _as_vector(b)),
    }
)
