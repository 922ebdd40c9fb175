"""The Jinja settings that packages, new projects and the reference site share."""

from __future__ import annotations

import jinja2


def environment(loader: jinja2.BaseLoader, escapes_html: bool = False) -> jinja2.Environment:
    return jinja2.Environment(
        loader=loader,
        autoescape=escapes_html and jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
