"""The site's pages, as Sphinx sources.

Text from definitions never enters reStructuredText, whose directives can read files and emit script. It goes through
an escaping template into an HTML fragment, which a page of nothing but identifiers includes.
"""

from __future__ import annotations

from collections.abc import Mapping

import jinja2
import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonConsoleLexer, PythonLexer

from opwright_gen import templating
from opwright_gen.library import Library
from opwright_gen.resources import TEMPLATES
from opwright_gen.site import markup
from opwright_gen.site.plots import Plot
from opwright_gen.views.prose import ProseView


def _highlighted(code: str) -> Markup:
    lexer = PythonConsoleLexer() if code.startswith(">>>") else PythonLexer()
    return Markup(pygments.highlight(code, lexer, HtmlFormatter()))


def sources(library: Library, namespace: str, plots: Mapping[str, Plot]) -> dict[str, str]:
    """The text of each file in Sphinx's source directory, by its path."""
    environment = templating.environment(jinja2.FileSystemLoader(TEMPLATES / "site"), escapes_html=True)
    environment.filters |= {
        "markdown": markup.render_blocks,
        "inline": markup.render_line,
        "citation": markup.render_reference,
        "highlighted": _highlighted,
    }
    categories: dict[str, list[ProseView]] = {}
    for op in sorted(library.ops.values(), key=lambda op: (op.category, op.python.name)):
        if not op.python.hidden:
            categories.setdefault(op.category, []).append(ProseView(op))
    files = {"_static/reference.css": environment.get_template("reference.css").render()}

    def add(path: str, title: str, template: str, children: list[str], **context: object) -> None:
        files[f"{path}.fragment"] = environment.get_template(template).render(context, namespace=namespace)
        page = environment.get_template("page.rst.jinja")
        files[f"{path}.rst"] = page.render(title=title, path=path, children=children)

    add("index", namespace, "index.html.jinja", [f"categories/{name}" for name in categories], categories=categories)
    for category, ops in categories.items():
        add(f"categories/{category}", category, "category.html.jinja", [], ops=ops)
        for view in ops:
            plot = plots.get(view.name)
            add(f"ops/{view.function}", view.function, "op.html.jinja", [], op=view, category=category, plot=plot)
    return files
