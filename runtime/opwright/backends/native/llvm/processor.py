"""The processor that code is compiled for, and LLVM's compilation for it."""

from __future__ import annotations

import dataclasses
import functools
import weakref
from typing import Any

from opwright.system.fork_safety import fork_safe_lock
from opwright.system.optional_imports import import_optional

llvm = import_optional("llvmlite.binding", "llvmlite", "the native back end, in Opwright's `[native]` extra,")

_using_llvm = fork_safe_lock()
"""A fork waits for this, as the child would otherwise find llvmlite's own lock held for good."""


@dataclasses.dataclass(frozen=True)
class Processor:
    """A target, in LLVM's terms."""

    triple: str
    name: str
    features: str = ""
    """Such as `+avx2,+fma`."""

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @functools.cached_property
    def vector_bytes(self) -> int:
        """LLVM splits vectors that the processor lacks, so this decides only how quick the code is."""
        return 64 if self.has("avx512f") else 32 if self.has("avx") else 16

    @functools.cached_property
    def registers(self) -> int:
        return 32 if self.has("avx512f") or self.triple.startswith(("aarch64", "arm64")) else 16

    def make_target_machine(self) -> Any:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        target = llvm.Target.from_triple(self.triple)
        return target.create_target_machine(self.name, self.features, opt=2, codemodel="jitdefault", jit=True)


@functools.cache
def get_host() -> Processor:
    with _using_llvm:
        return Processor(llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())


def optimise(module: Any, machine: Any) -> None:
    """Its loops are tiled and vectorised already, so a few quick passes are enough."""
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(2)))


class MachineCode:
    """The code of some LLVM text, which stays in memory for as long as this object lives."""

    def __init__(self, source: str, processor: Processor) -> None:
        with _using_llvm, llvm.create_context() as context, llvm.parse_assembly(source, context) as module:
            optimise(module, machine := processor.make_target_machine())
            names = [f.name for f in module.functions if not f.is_declaration and f.linkage.name == "external"]
            engine = llvm.create_mcjit_compiler(module, machine)
            try:
                engine.finalize_object()
            finally:
                engine.remove_module(module)  # The engine needs only the code from now on.
            weakref.finalize(self, _free, engine).atexit = False  # Other threads may run the code until the very end.
            self.addresses: dict[str, int] = {name: engine.get_function_address(name) for name in names}
            """Those of the functions that are not internal."""


def _free(engine: Any) -> None:
    with _using_llvm:
        engine.close()
