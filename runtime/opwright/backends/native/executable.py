"""Machine code for one graph function, as a Python function of arrays."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright.backends.native import loops, stages
from opwright.backends.native.llvm import processor
from opwright.backends.native.llvm.module import CONTEXT_BYTES, emit_module, make_aligned
from opwright.backends.numpy.emitter import emit
from opwright.backends.primitives import Block, IrreducibleError, Value
from opwright.backends.primitives.build import INDEX
from opwright.core.dtypes import Array, DType
from opwright.core.errors import KERNEL_ERRORS
from opwright.graph.ir import Function, Tensor
from opwright.parallel import threads
from opwright.system.float_warnings import quiet
from opwright_ops import raw

_WORTH_WAKING = 200_000
"""Helper threads are woken only for this much shared work, which lasts several times as long as waking one does."""
_PASSES_GUESSED = 10


def check_boundary(program: Block) -> None:
    """Raise unless each list that enters or leaves the program can be converted."""
    for value in (*program.parameters, *program.results):
        if value.items and not (value.items.example and not value.items.example.items):
            raise IrreducibleError("a list of lists, or one whose items are not known, passes to or from NumPy")


def _get_array_type(value: Value) -> tuple[tuple[int, ...], DType]:
    """The shape and dtype of the array that carries a value. For a list it holds the items' address and number."""
    return ((2,), INDEX) if value.items else (value.shape, value.dtype)


def _count_shared_work(statements: list[loops.Statement]) -> int:
    work = sum(each.work for each in statements if isinstance(each, loops.Kernel) and each.shared_axes)
    for statement in statements:
        passes = _PASSES_GUESSED if isinstance(statement, loops.Loop) else 1
        work += passes * sum(map(_count_shared_work, loops.get_bodies(statement)))
    return work


class Executable:
    """Machine code cannot say why it fails, so after a failure the function runs on NumPy, which raises the error.

    That is safe because the function has no effects.
    """

    def __init__(self, function: Function, program: Block) -> None:
        self._function, self._parameters, self._results = function, program.parameters, program.results
        self._has_lists = any(value.items for value in (*program.parameters, *program.results))
        self._input_types = list(map(_get_array_type, program.parameters))
        self._output_types = list(map(_get_array_type, program.results))
        host = processor.get_host()
        schedule = stages.to_loops(program, host)
        self.source, self._constants = emit_module(schedule, keeps_lists=self._has_lists)
        self._code = processor.MachineCode(self.source, host)
        self._main = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object)(self._code.addresses["main"])
        self._workspace_bytes = CONTEXT_BYTES + schedule.workspace_bytes
        self._idle_workspaces: list[Array] = []
        self._wakes_threads = _count_shared_work(schedule.statements) >= _WORTH_WAKING

    @functools.cached_property
    def _on_numpy(self) -> Callable[..., list[Any]]:
        return quiet(emit(self._function, is_quiet=True))

    def __call__(self, *arguments: Any) -> list[Any]:
        try:
            workspace = self._take_workspace()
        except MemoryError:
            return self._on_numpy(*arguments)
        results = self._run_with_lists(workspace, arguments) if self._has_lists else self._run(workspace, arguments)
        self._idle_workspaces.append(workspace)
        return self._on_numpy(*arguments) if results is None else results

    def _take_workspace(self) -> Array:
        try:
            return self._idle_workspaces.pop()
        except IndexError:  # Each of the calls that run at one time needs a workspace of its own.
            workspace = make_aligned(self._workspace_bytes).view(np.int64)
            workspace[: CONTEXT_BYTES // 8] = 0
            return workspace

    def _run(self, workspace: Array, arguments: Any) -> list[Any] | None:
        """Return the results, or `None` if machine code cannot give them."""
        try:
            inputs = [np.asarray(argument, order="C") for argument in arguments]
            outputs = [np.empty(shape, dtype) for shape, dtype in self._output_types]
        except MemoryError:
            return None
        # A shape rule or a model's declaration could be wrong, and the code would then leave the array.
        if [(array.shape, array.dtype) for array in inputs] != self._input_types:
            return None
        if self._wakes_threads:
            workspace[:2] = 1, (count := threads.get_num_threads())
            threads.start_helpers(functools.partial(self._call_without_gil, "help", workspace), count - 1)
        return None if self._main((workspace, *inputs, *outputs)) else outputs

    def _call_without_gil(self, name: str, workspace: Array) -> None:
        """Call the function of this name in `support.ll`."""
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self._code.addresses[name])(workspace.ctypes.data)

    def _run_with_lists(self, workspace: Array, arguments: Any) -> list[Any] | None:
        inputs, stacks = list(arguments), []  # The stacks have to stay alive while machine code has their addresses.
        for place, parameter in enumerate(self._parameters):
            if item := parameter.items and parameter.items.example:
                try:
                    stack = np.asarray(raw.TensorListStack(arguments[place], item.shape, item.dtype), order="C")
                except KERNEL_ERRORS:
                    return None
                # Machine code would not keep to a list's greatest length.
                if arguments[place].is_bounded or (stack.shape[1:], stack.dtype) != (item.shape, item.dtype):
                    return None
                stacks.append(stack)
                inputs[place] = np.array([stack.ctypes.data, len(stack)], np.int64)
        try:
            outputs = self._run(workspace, inputs)
            return outputs and list(map(_to_handle, outputs, self._results, self._function.outputs))
        finally:
            self._call_without_gil("release", workspace)


def _to_handle(output: Array, result: Value, tensor: Tensor) -> Any:
    if not (item := result.items and result.items.example):
        return output
    address, length = output.tolist()
    items = np.empty((length, *item.shape), item.dtype)
    ctypes.memmove(items.ctypes.data, address, items.nbytes)
    # The list admits all that the graph allows, since a later node may add an item of another shape.
    allowed = tensor.spec.contents.shape if tensor.spec.contents else None
    sizes = -1 if allowed is None else [-1 if size is None else size for size in allowed]
    return raw.TensorListFromTensor(items, np.array(sizes, np.int64))
