"""No module depends on itself, however late an import is made. Imports for type checkers alone do not count."""

import ast
import collections
import graphlib
import importlib.util
import itertools
import re
from pathlib import Path

import grimp
import pytest

PACKAGES = ("opwright", "opwright_gen", "opwright_ops")
# A generated package counts as one module, apart from its targets: its gradients are written in its own ops. For the
# same reason, the hand-written functions that its definitions name, and the built-ins of formulas, may import it.
GENERATED = re.compile(r"opwright_ops(\.torch|\.jax)?")
BUILT_INS = ("opwright.runtime", "opwright.rules.formulas")


def find_named_modules(source, package, modules):
    """The modules that this source names in a call of `LazyModule` or `import_module`.

    A name that is put together from our own package's stands for every module that it could be.
    """
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("LazyModule", "import_module")):
            name, text = node.args[0], ast.unparse(node.args[0])
            if isinstance(name, ast.Constant):
                yield name.value
            elif isinstance(name, ast.JoinedStr) and re.search("opwright|__package__", text):
                pattern = re.sub(r"{.*?}", r"\\w+", text[2:-1].replace("{__package__}", package).replace(".", r"\."))
                yield from filter(re.compile(pattern).fullmatch, modules)
            elif ".removeprefix('opwright.')" not in text:  # That names NumPy's or SciPy's own module.
                assert not re.search("opwright|__package__", text), f"spell out {text}"


def find_cycle(*packages):
    graph = grimp.build_graph(*packages, exclude_type_checking_imports=True, cache_dir=None)
    edges = {(module, other) for module in graph.modules for other in graph.find_modules_directly_imported_by(module)}
    for package in itertools.filterfalse(GENERATED.match, packages):
        root = Path(importlib.util.find_spec(package).origin).parent
        for path in root.rglob("*.py"):
            module = ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__")
            home = ".".join(path.parent.relative_to(root.parent).parts)
            edges.update((module, other) for other in find_named_modules(path.read_text("utf-8"), home, graph.modules))
    imports = collections.defaultdict(set)
    for edge in edges - {BUILT_INS}:
        module, other = (found[0] if (found := GENERATED.match(name)) else name for name in edge)
        imports[module] |= {other} - {module}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


def test_no_modules_import_each_other():
    cycle = find_cycle(*PACKAGES)
    assert cycle is None, " imports ".join(cycle)


@pytest.mark.parametrize(
    ("way_back", "is_cycle"),
    [
        ("import sample.first", True),
        ("def late():\n    from sample import first", True),
        ("first = LazyModule('sample.first')", True),
        ("first = importlib.import_module('sample.first')", True),
        ("first = importlib.import_module(f'{__package__}.fi{rest}')", True),
        ("if TYPE_CHECKING:\n    import sample.first", False),
    ],
)
def test_every_kind_of_import_is_seen(tmp_path, monkeypatch, way_back, is_cycle):
    (tmp_path / "sample").mkdir()
    for name, source in {"__init__": "", "first": "import sample.second", "second": way_back}.items():
        (tmp_path / "sample" / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert (find_cycle("sample") is not None) == is_cycle


def test_a_cycle_through_generated_code_is_seen(monkeypatch):
    monkeypatch.setitem(globals(), "BUILT_INS", None)
    assert {"opwright_ops", "opwright.runtime"} <= set(find_cycle(*PACKAGES))
