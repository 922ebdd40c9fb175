"""A whole generated package: its categories, and what its top level and `raw` export."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import opwright
from opwright.core.generated_format import FORMAT
from opwright_gen.library import Library
from opwright_gen.model import Op
from opwright_gen.portability import uses_internals
from opwright_gen.resources import STANDARD_PACKAGE
from opwright_gen.targets import TARGETS
from opwright_gen.views.functions import FunctionView
from opwright_gen.views.gradients import GradientView
from opwright_gen.views.imports import Imports
from opwright_gen.views.prose import ProseView
from opwright_gen.views.records import RecordView, result_type_name
from opwright_gen.views.saved_outputs import make_function_views
from opwright_gen.views.targets import TargetView


class ModuleView(NamedTuple):
    imports: Imports
    ops: Sequence[FunctionView | RecordView | GradientView]


class Export(NamedTuple):
    name: str
    module: str
    function: str


class CategoryView:
    def __init__(self, name: str, ops: Sequence[Op], package: PackageView) -> None:
        self.name, self.definitions, self._package = name, ops, package
        self._analyses = package.library.analyses
        self.has_gradients = any(op.differentiable_inputs for op in ops)

    @cached_property
    def prose(self) -> list[ProseView]:
        return [ProseView(op) for op in self.definitions]

    @property
    def public_ops(self) -> list[ProseView]:
        return [prose for op, prose in zip(self.definitions, self.prose, strict=True) if not op.python.hidden]

    @property
    def functions(self) -> ModuleView:
        names = {name for op in self.definitions for name in (op.python.name, *op.python.deprecated_names)}
        imports = Imports(self._package.own_ops, shadowed=names)
        pairs = zip(self.definitions, self.prose, strict=True)
        views = [view for op, prose in pairs for view in make_function_views(op, prose, imports)]
        return ModuleView(imports, views)

    @property
    def records(self) -> ModuleView:
        imports = Imports(self._package.own_ops)
        return ModuleView(imports, [RecordView(op, self._analyses, imports) for op in self.definitions])

    @property
    def gradients(self) -> ModuleView:
        imports, namespace = Imports(self._package.own_ops), self._package.namespace
        ops = (op for op in self.definitions if op.differentiable_inputs)
        return ModuleView(imports, [GradientView(op, self._analyses, imports, namespace) for op in ops])


class PackageView:
    format = FORMAT

    def __init__(self, library: Library, ops: Sequence[Op], namespace: str, targets: Sequence[str] = ()) -> None:
        self.library, self.namespace = library, namespace
        self.own_ops: Collection[str] | None = None if namespace == STANDARD_PACKAGE else {op.name for op in ops}
        self.ops = sorted(ops, key=lambda op: (op.category, op.snake_name))
        by_category: dict[str, list[Op]] = {}
        for op in self.ops:
            by_category.setdefault(op.category, []).append(op)
        self.categories = [CategoryView(name, members, self) for name, members in by_category.items()]
        self.targets = [TargetView(TARGETS[name], self._pair_with_prose()) for name in targets]

    def _pair_with_prose(self) -> list[tuple[Op, ProseView]]:
        return [pair for category in self.categories for pair in zip(category.definitions, category.prose, strict=True)]

    @property
    def required_version(self) -> str | None:
        """The only Opwright that may run the package, unless every later one can."""
        is_tied = self.library.is_standard or any(uses_internals(op, self.library.analyses) for op in self.ops)
        return opwright.__version__ if is_tied else None

    @cached_property
    def exports(self) -> list[Export]:
        """The functions, and then the named tuples that they return."""
        ops = [op.without_saved_outputs for op in self.ops if not op.python.hidden]
        functions = [
            (name, f"{op.category}_ops") for op in ops for name in (op.python.name, *op.python.deprecated_names)
        ]
        taken = {name for name, _ in functions}
        tuples = [(result_type_name(op), f"{op.category}_defs") for op in ops if len(op.outputs) > 1]
        return [Export(name, module, name) for name, module in functions + [t for t in tuples if t[0] not in taken]]

    @cached_property
    def raw_exports(self) -> list[Export]:
        return [Export(op.name, f"{op.category}_ops", op.python.name) for op in self.ops]

    @cached_property
    def numpy_equivalents(self) -> list[tuple[str, str]]:
        return sorted({function: op.name for op in self.ops for function in op.numpy}.items())
