"""One `autograd.Function` for every computation. Its backward, jvp and vmap rules apply it to another computation."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from opwright.core.inference import Spec
from opwright.core.symbolic_sizes import hide_symbols
from opwright.frameworks.computations import Computation
from opwright.frameworks.torch.tensors import get_spec

Evaluate = Callable[[Computation, Sequence[Tensor]], Sequence[Tensor]]

_saves_outputs: weakref.WeakKeyDictionary[Computation, bool] = weakref.WeakKeyDictionary()

_LABELS = 2
"""How many of the function's arguments come before the tensors."""

# PyTorch has no public way to ask this. `Function.apply` asks it in the same way.
is_transforming = torch._C._are_functorch_transforms_active
_is_batched_by_autograd = torch._C._functorch.is_legacy_batchedtensor


def is_followed(tensors: Sequence[Tensor]) -> bool:
    """Whether reverse or forward mode is following one of these, outside `torch.func`."""
    if torch.is_grad_enabled():
        for tensor in tensors:
            if tensor.requires_grad:
                return True
    return forward_ad._current_level >= 0 and any(forward_ad.unpack_dual(t).tangent is not None for t in tensors)


def apply(evaluate: Evaluate, computation: Computation, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    """`evaluate(computation, tensors)`, with the computation's own derivatives and batching."""
    results: Sequence[Tensor]
    if is_transforming():
        results = Composable.apply(evaluate, computation, *tensors)
    elif is_followed(tensors):
        results = _apply_plainly(evaluate, computation, *map(_unwrap_if_dead, tensors))
    else:
        results = evaluate(computation, tensors)
    return results


def _apply_linear_map(
    evaluate: Evaluate, computation: Computation, point: Sequence[Tensor], derivatives: dict[int, Tensor]
) -> Sequence[Tensor]:
    """`apply`, for derivatives that `is_grads_batched` or `vectorize=True` may have batched.

    Those options use an older vmap, which never calls a function's `vmap` rule.
    """
    if not any(map(_is_batched_by_autograd, derivatives.values())):
        return apply(evaluate, computation, (*point, *derivatives.values()))
    torch._C._vmapmode_increment_nesting()
    level = torch._C._vmapmode_decrement_nesting()
    tensors = [*point, *derivatives.values()]
    axes = tuple(0 if _is_batched_by_autograd(tensor) else None for tensor in tensors)
    tensors = [
        t if axis is None else torch._remove_batch_dim(t, level, 1, 0) for t, axis in zip(tensors, axes, strict=True)
    ]
    return [torch._add_batch_dim(result, 0, level) for result in apply(evaluate, computation.batched(axes), tensors)]


def _is_inexact(tensor: Tensor) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex())


def _record(ctx: Any, evaluate: Evaluate, computation: Computation, inputs: Sequence[Tensor], outputs: Any) -> None:
    ctx.call = evaluate, computation, len(inputs)
    ctx.set_materialize_grads(False)
    if computation.constant_outputs:
        ctx.mark_non_differentiable(*[outputs[place] for place in computation.constant_outputs])
    # A saved tensor holds its memory, and may not be written to, so outputs are saved only where that spares work.
    if (saves_outputs := _saves_outputs.get(computation)) is None:
        specs = [Spec(spec.dtype, hide_symbols(spec.shape)) for spec in map(get_spec, inputs)]
        saves_outputs = _saves_outputs[computation] = computation.is_worth_saving_outputs(specs)
    ctx.save_for_backward(*inputs, *(outputs if saves_outputs else ()))
    if forward_ad._current_level >= 0:
        ctx.save_for_forward(*inputs, *outputs)


class _Rules(torch.autograd.Function):  # type: ignore[misc]
    """The rules may call nothing but `apply`.

    PyTorch turns forward mode off inside `jvp`, for outer transforms too, so a plain op there would give them a silent
    zero. Only an `autograd.Function` turns it on again.
    """

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor | None) -> tuple[Tensor | None, ...]:
        evaluate, computation, count = ctx.call
        seeds = {}
        for place, seed in enumerate(cotangents):
            if seed is not None and place not in computation.constant_outputs:
                seeds[place] = seed
        wrt = tuple(itertools.compress(range(count), ctx.needs_input_grad[_LABELS:]))
        results: list[Tensor | None] = [None] * (_LABELS + count)
        if seeds:
            pullback = computation.pullback(count, wrt, tuple(seeds))
            for index, found in enumerate(_apply_linear_map(evaluate, pullback, ctx.saved_tensors, seeds)):
                results[_LABELS + wrt[index]] = found
        return tuple(results)

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor | None) -> tuple[Tensor | None, ...]:
        evaluate, computation, count = ctx.call
        saved = ctx.saved_tensors
        outputs, constants = saved[count:], computation.constant_outputs
        given = {place: t for place, t in enumerate(tangents[_LABELS:]) if t is not None and _is_inexact(saved[place])}
        wanted = tuple(place for place, output in enumerate(outputs) if _is_inexact(output) and place not in constants)
        pushforward = computation.pushforward(count, tuple(given), wanted)
        results = _apply_linear_map(evaluate, pushforward, saved, given) if wanted else ()
        return tuple(map(dict(zip(wanted, results, strict=True)).get, range(len(outputs))))


class Opwright(_Rules):
    """The form for plain autograd, which `apply` enters in a third of the time that `Composable` takes."""

    @staticmethod
    def forward(ctx: Any, evaluate: Evaluate, computation: Computation, *tensors: Tensor) -> tuple[Tensor, ...]:
        outputs = tuple(evaluate(computation, tensors))
        _record(ctx, evaluate, computation, tensors, outputs)
        return outputs


# `Function.apply` first chooses between the two forms, as `apply` here has done, and that is a tenth of a small call.
_apply_plainly = super(torch.autograd.Function, Opwright).apply
_unwrap_if_dead = torch._C._functorch.unwrap_if_dead


class Composable(_Rules):
    """The form that `torch.func` requires."""

    @staticmethod
    def forward(evaluate: Evaluate, computation: Computation, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(evaluate(computation, tensors))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
        _record(ctx, inputs[0], inputs[1], inputs[_LABELS:], output)

    @staticmethod
    def vmap(info: Any, axes: tuple[Any, ...], evaluate: Evaluate, computation: Computation, *tensors: Tensor) -> Any:
        return tuple(apply(evaluate, computation.batched(tuple(axes[_LABELS:])), tensors)), 0
