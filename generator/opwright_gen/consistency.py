"""What must hold between the fields of an op, and between the ops of a library."""

from __future__ import annotations

import ast
import graphlib
from collections.abc import Mapping

from opwright.core import dtype_names
from opwright_gen.diagnostics import Faults, amount
from opwright_gen.formulas.domains import check_condition
from opwright_gen.formulas.meanings import Analysis, Kind, formulas_of
from opwright_gen.model import Argument, Formula, Op, Reference


def check_traits(op: Op, faults: Faults) -> None:
    if "elementwise" in op.traits and (not op.inputs or any(output.length for output in op.outputs)):
        faults.add(op.position, "an elementwise op needs an input, and cannot have a list output")
    for trait, count in (("absolute_value", 1), ("power", 2), ("reads_value", 1)):
        has_lists = any(argument.length for argument in (*op.inputs, *op.outputs))
        if trait in op.traits and (len(op.inputs) != count or len(op.outputs) != 1 or has_lists):
            faults.add(op.position, f"`{trait}` is for an op with {amount(count, 'input')}, one output and no lists")
    for trait, needed in (("reads_value", "reads_state"), ("overwrites", "stateful"), ("accumulates", "stateful")):
        if trait in op.traits and needed not in op.traits:
            faults.add(op.position, f"`{trait}` needs the trait `{needed}` too")
    if "commutative" in op.traits and (len(op.inputs) != 2 or op.inputs[0].type != op.inputs[1].type):
        faults.add(op.position, "a commutative op has two inputs of one type")
    output_types = [output.type for output in op.outputs]
    if "gradient_only" in op.traits and (not op.inputs or output_types != [op.inputs[0].type]):
        faults.add(op.position, "a `gradient_only` op has one output, of the type of its first input")
    moved_types = {argument.type for argument in op.inputs if not argument.static}
    if "moves_elements" in op.traits and (len(set(output_types)) != 1 or output_types[0] not in moved_types):
        faults.add(op.position, "the outputs of a `moves_elements` op have one type, that of a non-static input")
    if "promotes" in op.traits and not any(a.type in op.attr_named and a.type != a.length for a in op.inputs):
        faults.add(op.position, "`promotes` needs an input whose type is a dtype attr; add one, or remove the trait")
    if "contiguous" in op.traits and (not op.inputs or (op.decomposition and not op.kernel)):
        faults.add(op.position, "`contiguous` is about a kernel's inputs; add a `kernel` and inputs, or remove it")


def check_rules(op: Op, analyses: Mapping[Formula, Analysis], faults: Faults) -> None:
    for formula, _, role in formulas_of(op):
        analysis, result = analyses[formula], formula.result
        found = analysis.types.get(result)
        if role == "gradient" and found is Kind.PLAIN and not isinstance(result, (ast.List, ast.ListComp)):
            faults.add(
                formula.locate(result), "a gradient is an array computed from `grad`; write `none` where it is zero"
            )
        if role in ("shape", "requires") and found is Kind.ARRAY:
            faults.add(formula.locate(result), "this is an array; use its `shape(...)`, or mark it `static: true`")
        if role == "domain":
            check_condition(op, formula, analysis, faults)
        if role == "decomposition" and "stateful" not in op.traits:
            for callee in (callee for callee in analysis.callees.values() if "stateful" in callee.traits):
                faults.add(formula.locate(result), f"`{callee.name}` is stateful, so `{op.name}` needs that trait too")
        if role == "decomposition" or (role == "batching" and op.saved_outputs):
            count = _count_results(result, analysis)
            is_checked = isinstance(result, ast.Tuple) or op.saved_outputs
            if is_checked and count is not None and len(op.outputs) not in (1, count):
                saved = ", the saved ones included" * bool(op.saved_outputs)
                faults.add(formula.locate(result), f"expected {len(op.outputs)} results, one per output{saved}")
    if isinstance(op.gradient, Reference):
        return
    for argument in op.inputs:
        rule = op.gradient.get(argument.name)
        if rule is None or rule.formula is None:
            continue
        problem = None
        if argument not in op.differentiable_inputs:
            problem = f"`{argument.name}` cannot be differentiated: it, or every output, is discrete"
            if op.is_continuous(argument) and any(not output.differentiable for output in op.outputs):
                problem = f"no output is differentiable, so `{argument.name}` needs no rule; remove it"
        elif rule.joint_inputs:
            count = _count_results(rule.formula.result, analyses[rule.formula])
            if argument.name == rule.joint_inputs[0] and count not in (None, len(rule.joint_inputs)):
                problem = f"expected a tuple of one cotangent for each of {', '.join(rule.joint_inputs)}"
        elif rule.is_derivative and "elementwise" not in op.traits:
            problem = "`derivative` is for ops with the trait `elementwise`; add that, or write a `gradient`"
        elif rule.is_derivative and not _suits_derivative(op, argument):
            problem = (
                f"`derivative` needs a single output of the same type as `{argument.name}`, or a complex one; "
                "write a `gradient`"
            )
        if problem:
            faults.add(rule.formula.locate(rule.formula.result), problem)


def _count_results(result: ast.expr, analysis: Analysis) -> int | None:
    """How many values a formula returns, if its last line shows that."""
    if isinstance(result, ast.Tuple):
        return None if any(isinstance(item, ast.Starred) for item in result.elts) else len(result.elts)
    found = analysis.types.get(result)
    if isinstance(found, Op):
        return len(found.outputs)
    is_op_call = isinstance(result, ast.Call) and isinstance(analysis.meanings.get(result.func), Op)
    return 1 if found is Kind.ARRAY and (is_op_call or isinstance(result, (ast.BinOp, ast.UnaryOp))) else None


def _suits_derivative(op: Op, argument: Argument) -> bool:
    if argument.length or len(op.differentiable_outputs) != 1:
        return False
    [output] = op.differentiable_outputs
    return output.type == argument.type or set(op.dtypes_of(output)) <= set(dtype_names.COMPLEX)


def check_python_names(ops: Mapping[str, Op], faults: Faults) -> None:
    modules = {f"{op.category}_{part}" for op in ops.values() for part in ("ops", "defs", "grad")}
    owners: dict[str, Op] = {}
    for op in ops.values():
        exported = [op.python.name, *op.python.deprecated_names]
        if len(set(exported)) < len(exported):
            faults.add(op.position, f"`{op.name}` lists one of its Python names twice")
        for name in exported:
            if name in modules:
                faults.add(op.position, f"`{name}` is the name of a generated module; set `python: {{name: ...}}`")
        # An op's snake-case name also names its record, whatever its function is called.
        for name in (*exported, f"{op.snake_name} "):
            if (first := owners.setdefault(name, op)) is not op:
                message = f"`{op.name}` and `{first.name}` ({first.position}) have one Python name, `{name.strip()}`"
                faults.add(op.position, message)


def check_cycles(ops: Mapping[str, Op], analyses: Mapping[Formula, Analysis], faults: Faults) -> None:
    calls = {op.name: list(analyses[op.decomposition].callees) for op in ops.values() if op.decomposition}
    while True:
        try:
            return graphlib.TopologicalSorter(calls).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            faults.add(ops[cycle[0]].position, f"these decompositions form a cycle: {' -> '.join(cycle)}")
            for name in cycle[1:]:
                del calls[name]
