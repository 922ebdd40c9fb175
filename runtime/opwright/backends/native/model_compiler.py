"""Compiling a trained model to machine code, with its weights as constants."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opwright.backends.native.compiler import Program
from opwright.backends.numpy import model_compiler
from opwright.graph import passes
from opwright.graph.ir import Function
from opwright.graph.passes import models


class ModelProgram(model_compiler.ModelProgram):
    shapes_specialised = 64  # Machine code needs known sizes.

    @staticmethod
    def build(function: Function, may_freeze: bool) -> tuple[Callable[..., list[Any]], dict[Any, Any]]:
        function, frozen = model_compiler.simplify_model(function, may_freeze)
        passes.remove_dead_code(function)  # A dead node would count as a user, and so block a match.
        models.fold_scales(function)
        return Program(function).run, frozen
