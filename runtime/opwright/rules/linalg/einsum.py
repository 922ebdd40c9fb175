"""Rules of Einsum: each is another Einsum."""

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import Any

from opwright.kernels.linalg.einsum import ELLIPSIS, parse
from opwright.kernels.shared.caching import cache_by_shape
from opwright.rules.formulas import conj, unbroadcast
from opwright_ops import raw


def _einsum(operands: list[Any], terms: Sequence[str], output: str) -> Any:
    return raw.Einsum(operands, f"{','.join(terms)}->{output}".replace(ELLIPSIS, "..."))


def _find_spare_labels(equation: str) -> str:
    return "".join(letter for letter in string.ascii_letters if letter not in equation)


def batch_einsum(inputs: list[Any], equation: str) -> Any:
    terms, output = parse(equation)
    batch = _find_spare_labels(equation)[0]
    return _einsum(inputs, [batch + term for term in terms], batch + output)


@cache_by_shape
def _name_unshared_axes(equation: str, *ranks: int) -> tuple[tuple[str, ...], str]:
    """Return the terms, with an ellipsis left only for the axes that both operands have.

    A gradient then sums over the other axes inside its product, instead of holding one copy for each index.
    """
    terms, output = parse(equation)
    unnamed = [rank - len(term) + 1 if ELLIPSIS in term else 0 for term, rank in zip(terms, ranks, strict=True)]
    shared = min(unnamed)
    *named, output = (
        term.replace(ELLIPSIS, _find_spare_labels(equation)[: count - shared] + ELLIPSIS * bool(shared))
        for term, count in zip((*terms, output), (*unnamed, max(unnamed)), strict=True)
    )
    return tuple(named), output


def _compute_cotangent(x: Any, term: str, factors: list[Any], factor_terms: list[str]) -> Any:
    present = "".join(factor_terms) + ELLIPSIS
    reached = "".join(label for label in term if label in present)
    cotangent = _einsum(factors, factor_terms, reached)
    if reached != term:  # it is the same all along the axes that were only summed
        cotangent = _einsum([cotangent, raw.OnesLike(x)], [reached, term], term)
    return unbroadcast(cotangent, x) if ELLIPSIS in term else cotangent


def einsum_gradient(grad: Any, inputs: list[Any], equation: str) -> list[Any]:
    is_ranked = all(x.shape is not None for x in inputs)
    terms, output = _name_unshared_axes(equation, *[len(x.shape) for x in inputs]) if is_ranked else parse(equation)
    results = []
    for index, (x, term) in enumerate(zip(inputs, terms, strict=True)):
        others = [other for other in range(len(inputs)) if other != index]
        factors = [grad, *(conj(inputs[other]) for other in others)], [output, *(terms[other] for other in others)]
        if is_ranked or ELLIPSIS not in output:
            results.append(_compute_cotangent(x, term, *factors))
        else:  # broadcasting may have added axes, and those can be undone only in front
            moved = ELLIPSIS + term.replace(ELLIPSIS, "")
            results.append(_einsum([_compute_cotangent(_einsum([x], [term], moved), moved, *factors)], [moved], term))
    return results
