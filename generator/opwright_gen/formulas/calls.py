"""Matching the arguments of a call in a formula to the parameters of the op that it calls."""

from __future__ import annotations

import ast
from collections.abc import Callable

from opwright_gen.diagnostics import suggestion
from opwright_gen.model import NO_DEFAULT, Argument, Attr, Op


def bind_arguments(
    call: ast.Call, callee: Op, complain: Callable[[ast.AST, str], None]
) -> dict[ast.AST, Argument | Attr]:
    """The parameter that each keyword argument names."""
    known = {item.name: item for item in callee.parameters} | {item.parameter: item for item in callee.parameters}
    given = {item.name for item in callee.parameters[: len(call.args)]}
    is_spread = any(isinstance(argument, ast.Starred) for argument in call.args)
    if len(call.args) > callee.keyword_only_from and not is_spread:
        signature = ", ".join(item.parameter for item in callee.parameters[: callee.keyword_only_from])
        complain(call, f"too many arguments for `{callee.name}({signature})`: got {len(call.args)}")
    bound: dict[ast.AST, Argument | Attr] = {}
    for keyword in call.keywords:
        name = keyword.arg or ""
        if name not in known:
            complain(keyword, f"`{callee.name}` has no parameter `{name}`{suggestion(name, known)}")
            continue
        if known[name] in bound.values() or (known[name].name in given and not is_spread):
            complain(keyword, f"`{name}` is given twice")
        given.add(known[name].name)
        bound[keyword] = known[name]
    missing = [f"`{p.parameter}`" for p in callee.parameters if p.default is NO_DEFAULT and p.name not in given]
    # A misspelt keyword is probably the one that is missing.
    if missing and not is_spread and len(bound) == len(call.keywords):
        complain(call, f"this call of `{callee.name}` lacks {', '.join(missing)}")
    return bound
