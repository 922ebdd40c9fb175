"""What one generated module imports, gathered as its code is spelt."""

from __future__ import annotations

from collections.abc import Collection

from opwright_gen.model import Op, Reference
from opwright_gen.resources import STANDARD_PACKAGE
from opwright_gen.views.literals import literal

# In the order and the groups in which they are written.
_STANDARD = {
    "builtins": "import builtins",
    "operator": "import operator",
    "Callable": "from collections.abc import Callable",
    "Sequence": "from collections.abc import Sequence",
    "TYPE_CHECKING": "from typing import TYPE_CHECKING",
    "Any": "from typing import Any",
    "Literal": "from typing import Literal",
    "NamedTuple": "from typing import NamedTuple",
    "NoReturn": "from typing import NoReturn",
}
_THIRD_PARTY = {
    "jax": "import jax",
    "np": "import numpy as np",
    "torch": "import torch",
    "rt": "from opwright import runtime as rt",
    "_jax_adapter": "from opwright.frameworks.jax import ADAPTER as _adapter",
    "_torch_adapter": "from opwright.frameworks.torch import ADAPTER as _adapter",
    "_fx": "from opwright.runtime import formulas as _fx",
}


class Imports:
    def __init__(self, own_ops: Collection[str] | None, shadowed: Collection[str] = ()) -> None:
        """`own_ops` are the ops in this package; `None` if it is the standard package itself."""
        self._own_ops, self._shadowed = own_ops, shadowed
        self._used = {"rt"}
        self._defined: set[str] = set()
        self._lazy: dict[str, str] = {}
        self.definitions: list[str] = []
        """The names to import from the category's module of records."""

    def use(self, dotted: str) -> str:
        """Note that code says `dotted`, such as `np.pi` or `Any`, and return it."""
        self._used.add(dotted.partition(".")[0])
        return dotted

    def unique(self, name: str) -> str:
        """A name for a new definition. Those made by joining an op's name and a parameter's could coincide."""
        while name in self._defined:
            name += "_"
        self._defined.add(name)
        return name

    def builtin(self, name: str, local_names: Collection[str] = ()) -> str:
        return self.use(f"builtins.{name}") if name in self._shadowed or name in local_names else name

    def definition(self, name: str, local_names: Collection[str] = ()) -> str:
        """A record or a result type, imported by name. Python calls its attributes 40 ns sooner than via a module."""
        alias = name
        while alias in self._shadowed or alias in local_names:
            alias += "_"
        self.definitions.append(name if alias == name else f"{name} as {alias}")
        return alias

    def op(self, op: Op) -> str:
        is_own = self._own_ops is None or op.name in self._own_ops
        return f"{self.module('.raw')}.{op.name}" if is_own else self.standard_op(op.name)

    def standard_op(self, name: str) -> str:
        module = self.module(".raw") if self._own_ops is None else self.module(f"{STANDARD_PACKAGE}.raw", "standard")
        return f"{module}.{name}"

    def module(self, path: str, alias: str = "") -> str:
        """The name of a stand-in that imports the module on first use."""
        if path == "opwright.rules.formulas":
            return self.use("_fx")
        if path not in self._lazy:
            name = f"_{alias or path.rpartition('.')[2].lstrip('_')}"
            if name in self._lazy.values():  # two files use one alias for different modules
                name = "_".join(["", *path.strip(".").split(".")[-2:]])
            while name in self._lazy.values() or name in self._shadowed or name in ("_", "_fx", "_defs"):
                name += "_module"
            self._lazy[path] = name
        return self._lazy[path]

    def function(self, reference: Reference) -> str:
        return f"{self.module(reference.module)}.{reference.function}"

    @property
    def groups(self) -> list[list[str]]:
        groups = []
        for table in (_STANDARD, _THIRD_PARTY):
            lines: list[str] = []
            for line in (line for name, line in table.items() if name in self._used):
                start, _, name = line.rpartition("import ")
                if start and " as " not in name and lines and lines[-1].startswith(start):
                    lines[-1] += f", {name}"
                else:
                    lines.append(line)
            groups += [lines] * bool(lines)
        return groups

    @property
    def lazy_modules(self) -> list[str]:
        return [
            f"{name} = rt.LazyModule({literal(path)}{', __package__' * path.startswith('.')})"
            for path, name in sorted(self._lazy.items(), key=lambda pair: pair[1])
        ]
