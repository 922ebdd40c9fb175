"""Laying views out as files, with the built-in templates and the user's own."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2

from opwright_gen import progress, templating
from opwright_gen.diagnostics import DefinitionError, Faults, Position, Source, fault
from opwright_gen.reading.directories import visible_files
from opwright_gen.resources import TEMPLATES
from opwright_gen.views import markdown
from opwright_gen.views.literals import literal
from opwright_gen.views.package import CategoryView, PackageView
from opwright_gen.views.targets import TargetModuleView
from opwright_gen.views.wrapping import wrap_code
from opwright_gen.writing.manifest import MANIFEST, MARKER

_SUFFIX = ".jinja"
_CATEGORY, _TARGET = "{category}", "{target}"
# The file that each built-in template writes. Any other writes the file of its own name.
_BUILT_IN = {
    "init.py.jinja": "__init__.py",
    "raw.py.jinja": "raw.py",
    "functions.py.jinja": "{category}_ops.py",
    "records.py.jinja": "{category}_defs.py",
    "gradients.py.jinja": "{category}_grad.py",
    "reference.md.jinja": "docs/{category}.md",
    "target_init.py.jinja": "{target}/__init__.py",
    "target_functions.py.jinja": "{target}/{category}_ops.py",
    "target_reference.md.jinja": "docs/{target}/README.md",
}


def render_package(package: PackageView, template_dirs: Sequence[Path] = ()) -> dict[str, str]:
    """The text of each file, by its path within the package."""
    renderer, faults = _Renderer(package, template_dirs), Faults()
    files = {"py.typed": ""}
    for template, pattern in progress.counted("Rendering templates", (_BUILT_IN | renderer.own_outputs).items()):
        with faults:
            for name, context in _list_files(package, template, pattern):
                if name in files or name == MANIFEST:
                    raise renderer.fault_in(template, 1, f"the generator already writes {name}; rename this template")
                files[name] = renderer.render(template, context)
    faults.raise_if_any()
    if package.required_version and "require_version(" not in files["__init__.py"]:
        raise renderer.fault_in(
            "init.py.jinja",
            1,
            "this package runs only on the Opwright that generates it, and must check that when it is imported; "
            'add {% include "opwright/init.py.jinja" %}',
        )
    return files


def _list_files(package: PackageView, template: str, pattern: str) -> Iterator[tuple[str, dict[str, object]]]:
    """The name of each file that a template writes, with the views that it is given."""
    if _TARGET in pattern:
        for target in package.targets:
            yield from _repeat_by_category(pattern.replace(_TARGET, target.name), target.categories, target=target)
    else:
        categories = [c for c in package.categories if c.has_gradients or template != "gradients.py.jinja"]
        yield from _repeat_by_category(pattern, categories)


def _repeat_by_category(
    pattern: str, categories: Sequence[CategoryView | TargetModuleView], **views: object
) -> list[tuple[str, dict[str, object]]]:
    if _CATEGORY not in pattern:
        return [(pattern, views)]
    return [(pattern.replace(_CATEGORY, category.name), views | {"category": category}) for category in categories]


class _Renderer:
    def __init__(self, package: PackageView, template_dirs: Sequence[Path]) -> None:
        built_in = {name: path for path, name in visible_files(TEMPLATES)}
        own = {name: path for folder in reversed(template_dirs) for path, name in visible_files(folder)}
        self._paths = built_in | {f"opwright/{name}": path for name, path in built_in.items()} | own
        self.own_outputs = {
            name: name.removesuffix(_SUFFIX)
            for name, path in sorted(own.items())
            if name.endswith(_SUFFIX) and name not in _BUILT_IN and not path.name.startswith("_")
        }
        self._environment = templating.environment(jinja2.FunctionLoader(self._load))
        self._environment.globals |= {"marker": MARKER, "package": package}
        filters = (markdown.prose, markdown.code, markdown.block, markdown.cell, literal, wrap_code)
        self._environment.filters |= {function.__name__: function for function in filters}

    def _load(self, name: str) -> tuple[str, str, None] | None:
        if (path := self._paths.get(name)) is None:
            return None
        try:
            return path.read_text("utf-8-sig"), str(path), None
        except UnicodeDecodeError:
            raise fault(Position(Source(str(path), name), 1, 1), "this is not UTF-8 text; save it as UTF-8") from None

    def render(self, template: str, context: dict[str, object]) -> str:
        try:
            return self._environment.get_template(template).render(context)
        except DefinitionError:
            raise
        except Exception as error:
            # Jinja rewrites tracebacks so that they pass through the templates' own lines.
            names = {str(path): name for name, path in self._paths.items() if not path.is_relative_to(TEMPLATES)}
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in names]
            if not frames and not isinstance(error, jinja2.TemplateError):
                raise
            name, line = (names[frames[-1].filename], frames[-1].lineno) if frames else (template, 1)
            line = error.lineno if isinstance(error, jinja2.TemplateSyntaxError) else line
            raise self.fault_in(name, line or 1, f"{type(error).__name__}: {error}") from None

    def fault_in(self, template: str, line: int, message: str) -> DefinitionError:
        path = self._paths[template]
        return fault(Position(Source(str(path), template, path.read_text("utf-8-sig", "replace")), line, 1), message)
