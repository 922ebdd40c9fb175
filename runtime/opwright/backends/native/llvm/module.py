"""The LLVM module of a schedule: `main`, a function for each distinct kernel with loops, and what they call.

`main` takes a Python tuple of arrays: the workspace, the inputs and the outputs. It is called with the GIL held, and
returns whether it failed.
"""

from __future__ import annotations

import functools
import importlib.resources
import math
import sys
from collections.abc import Callable, Sequence

import numpy as np

from opwright.backends.native import loops
from opwright.backends.native.llvm.builder import Builder, Operand, get_element_type, make_constant
from opwright.backends.native.llvm.kernels import KernelEmitter
from opwright.backends.native.loops import Branch, Buffer, Check, Copy, Kernel, ListAction, Loop, Schedule, Statement
from opwright.backends.native.memory import ALIGNMENT
from opwright.core.dtypes import Array

CONTEXT_BYTES = 3 * ALIGNMENT
"""`support.ll` says what the context holds."""

_WORK_BETWEEN_CHECKS = 2**27
"""A loop checks for Ctrl-C only every few tens of milliseconds, since taking the GIL to do so can take five."""
_WORTH_FREEING_THE_GIL = 10_000
_LEAST_PART = 5_000
_ALLOCATING = frozenset({"new", "copy", "reserve", "push"})
_ARRAY_DATA = object.__basicsize__
"""Where an array object holds the address of its elements, by NumPy's ABI."""


@functools.cache
def _read_support() -> dict[str, str]:
    text = importlib.resources.files(__package__).joinpath("support.ll").read_text("utf-8")
    text = text.replace("YIELD", "SwitchToThread" if sys.platform == "win32" else "sched_yield")
    head, *parts = text.split("; part: ")
    return {"head": head, **dict(part.split("\n", 1) for part in parts)}


def make_aligned(size: int) -> Array:
    """That many bytes, from a multiple of `ALIGNMENT` on."""
    memory = np.empty(size + ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % ALIGNMENT
    return memory[start : start + size]


def emit_module(schedule: Schedule, keeps_lists: bool) -> tuple[str, list[Array]]:
    """Return the source, and the constant arrays whose addresses it holds.

    With `keeps_lists`, the caller reads lists among the results, and then calls `release` itself.
    """
    emitter = _ModuleEmitter()
    main = emitter.emit_main(schedule, keeps_lists)
    support = [text for part, text in _read_support().items() if part in emitter.needed]
    zero = "@zero = internal constant i64 0"  # A load that is masked off reads this.
    return "\n".join([*support, zero, *emitter.definitions.values(), main]), emitter.constants


def _count_work(statements: Sequence[Statement]) -> int:
    kernels = sum(each.work for each in statements if isinstance(each, Kernel))
    return len(statements) + kernels + sum(each.source.nbytes // 32 for each in statements if isinstance(each, Copy))


class _ModuleEmitter:
    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}
        self.constants: list[Array] = []
        self.needed = {"head"}
        """The parts of `support.ll` that the program calls."""
        self._b = Builder(self.definitions)
        self._addresses: dict[Buffer, Operand] = {}
        """For a pointer, the address of the slot that holds it."""
        self._functions: dict[str, str] = {}
        self._context = self._get_elements(0)
        self._budget = self._b.allocate("i64")

    def _get_elements(self, place: int) -> Operand:
        b = self._b
        call = b.declare("ptr", "PyTuple_GetItem", Operand("ptr", "%arrays"), make_constant("i64", place))
        return b.run("ptr", f"load ptr, {b.offset(b.run('ptr', call), 'i8', _ARRAY_DATA)}")

    def _get_field(self, place: int) -> Operand:
        return self._b.run("ptr", f"getelementptr i64, {self._context}, i64 {place}")

    def emit_main(self, schedule: Schedule, keeps_lists: bool) -> str:
        b, statements = self._b, list(loops.walk(schedule.statements))
        self._addresses.update((buffer, self._get_elements(at)) for at, buffer in enumerate(schedule.arguments, 1))
        frees_gil = _count_work(statements) > _WORTH_FREEING_THE_GIL or any(isinstance(s, Loop) for s in statements)
        if frees_gil:
            b.write(f"store {b.run('ptr', 'call ptr @PyEval_SaveThread()')}, {self._get_field(3)}")
            b.write(f"store i64 {_WORK_BETWEEN_CHECKS}, {self._budget}")
        self._emit_all(schedule.statements)
        b.write("br label %succeed", "succeed:", "br label %end", "fail:", "br label %end", "end:")
        b.write("%status = phi i32 [0, %succeed], [1, %fail]")
        b.write(f"store atomic i64 0, {self._context} monotonic, align 8")
        if keeps_lists:
            self.needed.add("lists")
        elif "lists" in self.needed:
            b.write(f"call void @release({self._context})")
        if frees_gil:
            b.write(f"call void @PyEval_RestoreThread({b.run('ptr', f'load ptr, {self._get_field(3)}')})")
        b.write("ret i32 %status")
        return b.finish("i32 @main(ptr %arrays)")

    def _get_slot(self, buffer: Buffer) -> Operand:
        buffer = buffer.root
        if buffer in self._addresses:
            return self._addresses[buffer]
        if buffer.array is not None:
            self.constants.append(copy := make_aligned(buffer.nbytes))
            copy.view(buffer.dtype).reshape(buffer.array.shape)[...] = buffer.array
            self._addresses[buffer] = Operand("ptr", f"inttoptr (i64 {copy.ctypes.data} to ptr)")
        else:
            array_type = f"[{buffer.size} x {get_element_type(buffer.dtype, in_memory=True)}]"
            self._addresses[buffer] = self._b.allocate("ptr" if buffer.kind == "pointer" else array_type)
        return self._addresses[buffer]

    def _get_pointer(self, buffer: Buffer) -> Operand:
        b, buffer = self._b, buffer.root
        if buffer.offset is not None:
            return b.offset(self._context, "i8", CONTEXT_BYTES + buffer.offset)
        slot = self._get_slot(buffer)
        return b.compute("ptr", 1, f"load ptr, {slot}") if buffer.kind == "pointer" else slot

    def _load(self, source: Buffer | int, element: str, place: int = 0) -> Operand:
        if isinstance(source, int):
            return make_constant(element, source)
        if source.array is not None:
            return make_constant(element, source.array.item())
        pointer = self._b.offset(self._get_pointer(source), "i64", place)
        return self._b.run(element, f"load {element}, {pointer}, align 1")

    def _start_block(self, label: str) -> None:
        self._b.write(f"{label[1:]}:")
        self._b.forget()

    def _fail_unless(self, condition: Operand) -> None:
        self._b.write(f"br {condition}, label {(label := self._b.make_name())}, label %fail", f"{label[1:]}:")

    def _emit_all(self, statements: Sequence[Statement]) -> None:
        b = self._b
        for statement in statements:
            match statement:
                case Kernel():
                    self._emit_kernel(statement)
                case Copy(target, source) if source.size:
                    pointers = f"{self._get_pointer(target)}, {self._get_pointer(source)}"
                    b.write(f"call void @llvm.memcpy.p0.p0.i64({pointers}, i64 {source.nbytes}, i1 false)")
                case Check(flag):
                    self._fail_unless(b.binary("icmp ne", self._load(flag, "i8"), 0))
                case ListAction():
                    self._emit_list_action(statement)
                case Loop():
                    self._emit_loop(statement)
                case Branch():
                    self._emit_branch(statement)
            b.forget()

    def _emit_kernel(self, kernel: Kernel) -> None:
        if not kernel.axes and not kernel.has_inner_loops:
            KernelEmitter(self._b, self._get_pointer).emit(kernel)
            return
        inner, parameters = Builder(self.definitions), dict[Buffer, Operand]()

        def get_parameter(buffer: Buffer) -> Operand:
            return parameters.setdefault(buffer.root, Operand("ptr", f"%buffer{len(parameters)}"))

        share = (Operand("i64", "%start"), Operand("i64", "%stop")) if kernel.shared_axes else None
        KernelEmitter(inner, get_parameter).emit(kernel, share)
        inner.write("ret void")
        pointers = list(map(self._get_pointer, parameters))
        listed = ", ".join([*(f"ptr noalias {p.name}" for p in parameters.values()), *map(str, share or ())])
        text = inner.finish(f"internal void @NAME({listed}) noinline")
        name = self._functions.setdefault(text, f"kernel{len(self._functions)}")
        self.definitions[name] = text.replace("@NAME", f"@{name}", 1)
        if share:
            self._share(kernel, name, pointers)
        else:
            self._b.write(f"call void @{name}({', '.join(map(str, pointers))})")

    def _share(self, kernel: Kernel, name: str, pointers: Sequence[Operand]) -> None:
        b, inner = self._b, Builder(self.definitions)
        slots = (inner.offset(Operand("ptr", "%buffers"), "ptr", at) for at in range(len(pointers)))
        loaded = [inner.run("ptr", f"load ptr, {slot}") for slot in slots]
        inner.write(f"call void @{name}({', '.join(map(str, loaded))}, i64 %start, i64 %stop)", "ret void")
        header = f"internal void @{name}.part(ptr %buffers, i64 %start, i64 %stop)"
        self.definitions[f"{name}.part"] = inner.finish(header)
        buffers = b.allocate(f"[{len(pointers)} x ptr]")
        b.write(*(f"store {pointer}, {b.offset(buffers, 'ptr', at)}" for at, pointer in enumerate(pointers)))
        passes = math.prod(axis.passes for axis in kernel.axes[: kernel.shared_axes])
        parts = min(passes, kernel.work // _LEAST_PART)
        b.write(f"call void @share({self._context}, ptr @{name}.part, {buffers}, i64 {passes}, i64 {parts})")
        self.needed.add("threads")

    def _emit_branch(self, branch: Branch) -> None:
        b = self._b
        labels, after = [b.make_name() for _ in branch.cases], b.make_name()
        cases = " ".join(f"i64 {index}, label {label}" for index, label in enumerate(labels[:-1]))
        b.write(f"switch {self._load(branch.index, 'i64')}, label {labels[-1]} [{cases}]")
        for label, case in zip(labels, branch.cases, strict=True):
            self._start_block(label)
            self._emit_all(case)
            b.write(f"br label {after}")
        self._start_block(after)

    def _emit_loop(self, loop: Loop) -> None:
        b = self._b
        test, body, check, after = (b.make_name() for _ in range(4))
        for each in loop.alternations:
            b.write(f"store {self._get_pointer(each.second)}, {self._get_slot(each.next)}")
            b.write(f"store {self._get_pointer(each.first)}, {self._get_slot(each.present)}")
        actions = {each.action for each in loops.walk([loop]) if isinstance(each, ListAction)}
        sweep = self._prepare_sweep(loop.lists) if loop.lists is not None and actions & _ALLOCATING else None
        b.write(f"br label {test}")
        self._start_block(test)
        self._emit_all(loop.test)
        b.write(f"br {b.binary('icmp ne', self._load(loop.flag, 'i8'), 0)}, label {body}, label {after}")
        self._start_block(body)
        self._emit_all(loop.body)
        for each in loop.alternations:
            present, following = self._get_pointer(each.present), self._get_pointer(each.next)
            b.write(f"store {following}, {self._get_slot(each.present)}")
            b.write(f"store {present}, {self._get_slot(each.next)}")
        if sweep:
            sweep()
        left = b.binary("sub", b.run("i64", f"load i64, {self._budget}"), _count_work([*loop.test, *loop.body]) + 4)
        b.write(f"store {left}, {self._budget}", f"br {b.binary('icmp sgt', left, 0)}, label {test}, label {check}")
        self._start_block(check)
        b.write(f"store i64 {_WORK_BETWEEN_CHECKS}, {self._budget}")
        b.write(f"br {b.run('i1', f'call i1 @is_interrupted({self._context})')}, label %fail, label {test}")
        self._start_block(after)
        self.needed.add("signals")

    def _prepare_sweep(self, lists: Sequence[Buffer]) -> Callable[[], None]:
        """Note the latest allocation. The result emits code that frees all later ones but those of `lists`."""
        b = self._b
        kept, seen = b.run("ptr", f"load ptr, {self._get_field(2)}"), b.allocate("ptr")
        live = b.allocate(f"[{len(lists)} x i64]")
        b.write(f"store {kept}, {seen}")

        def sweep() -> None:
            work, after, field = b.make_name(), b.make_name(), self._get_field(2)
            latest, earlier = b.run("ptr", f"load ptr, {field}"), b.run("ptr", f"load ptr, {seen}")
            b.write(f"br {b.binary('icmp eq', latest, earlier)}, label {after}, label {work}")
            self._start_block(work)
            for place, each in enumerate(lists):
                b.write(f"store {self._load(each, 'i64')}, {b.offset(live, 'i64', place)}")
            b.write(f"call void @sweep({self._context}, {kept}, {live}, i64 {len(lists)})")
            b.write(f"store {b.run('ptr', f'load ptr, {field}')}, {seen}", f"br label {after}")
            self._start_block(after)

        return sweep

    def _emit_list_action(self, step: ListAction) -> None:
        b, size = self._b, make_constant("i64", step.item_bytes)
        self.needed.add("lists")
        items, length = Operand("ptr", "null"), make_constant("i64", 0)
        if step.source:
            items = b.convert("inttoptr", self._load(step.source, "i64"), "ptr")
            length = self._load(step.source, "i64", 1)
        number = self._load(step.number or 0, "i64")
        first = make_constant("i64", 0)
        match step.action:
            case "new" | "copy":
                length = number if step.action == "new" else length
                counts = f"{length}, {length}, {length}"
                items = b.run("ptr", f"call ptr @allocate({self._context}, {counts}, {size}, {items})")
            case "reserve":  # Its header says that all of it is in use, so that a later push makes a copy.
                counts = f"{number}, {number}, i64 0"
                items = b.run("ptr", f"call ptr @allocate({self._context}, {counts}, {size}, ptr null)")
            case "append":
                self._fail_unless(b.binary("icmp ult", length, number))
                first, length = length, b.binary("add", length, 1)
            case "push":
                items = b.run("ptr", f"call ptr @extend({self._context}, {items}, {length}, {size})")
                first, length = length, b.binary("add", length, 1)
            case "drop":
                self._fail_unless(b.binary("icmp ne", length, 0))
                length = b.binary("sub", length, 1)
            case "locate":
                self._fail_unless(b.binary("icmp ult", first := number, length))
            case "head":
                self._fail_unless(b.binary("icmp ule", number, length))
        if step.action in _ALLOCATING:
            self._fail_unless(b.run("i1", f"icmp ne {items}, null"))
        target = self._get_pointer(step.target)
        b.write(f"store {b.convert('ptrtoint', items, 'i64')}, {target}")
        b.write(f"store {length}, {b.offset(target, 'i64', 1)}")
        if step.items:
            b.write(f"store {b.offset(items, 'i8', b.binary('mul', first, size))}, {self._get_slot(step.items)}")
