"""The two functions of an op with saved outputs: the runtime's returns every output, and the public one drops those."""

from __future__ import annotations

import dataclasses

from opwright_gen.model import Op
from opwright_gen.views.expressions import Variables
from opwright_gen.views.functions import FunctionView
from opwright_gen.views.imports import Imports
from opwright_gen.views.literals import docstring
from opwright_gen.views.prose import ProseView


def make_function_views(op: Op, prose: ProseView, imports: Imports) -> list[FunctionView]:
    """The op's public function, followed by the one that returns its saved outputs too, if it has any."""
    if not op.saved_outputs:
        return [FunctionView(op, prose, imports)]
    python = op.python._replace(name=f"_{op.python.name}_with_saved_outputs", deprecated_names=())
    complete = FunctionView(dataclasses.replace(op, python=python), prose, imports)
    complete.docstring = docstring(f"`{op.python.name}`, with the outputs that it saves for its gradient.")

    public = FunctionView(op.without_saved_outputs, prose, imports)
    keywords = [*(item.parameter for item in op.parameters), "name", "device"]
    call = f"{complete.name}({', '.join(f'{keyword}={keyword}' for keyword in keywords)})"
    if len(op.visible_outputs) == 1:
        public.body = [f"return {call}.{op.visible_outputs[0].parameter}"]
    else:
        outputs = Variables(op, imports).fresh("outputs")
        fields = ", ".join(f"{outputs}.{output.parameter}" for output in op.visible_outputs)
        public.body = [f"{outputs} = {call}", f"return {public.returns}({fields})"]
    return [public, complete]
