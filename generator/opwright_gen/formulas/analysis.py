"""Checking a formula, and working out what each part of it means."""

from __future__ import annotations

import ast

from opwright.core import dtype_names
from opwright_gen.diagnostics import Faults, amount, fault, nearest, suggestion
from opwright_gen.formulas import numpy_names
from opwright_gen.formulas.calls import bind_arguments
from opwright_gen.formulas.meanings import (
    NUMPY,
    Analysis,
    Kind,
    Meaning,
    Module,
    OpLookup,
    Output,
    StaticValue,
    Type,
    Word,
    argument_type,
    find_dotted_name,
    global_meaning,
    item_type,
    result_type,
)
from opwright_gen.formulas.numbers import find_numbers
from opwright_gen.formulas.vocabulary import BUILTINS, CONSTANTS, ON_ARRAYS, OPERATORS, Context
from opwright_gen.model import Argument, Attr, Formula, Op

DEEPEST_FORMULA = 100


class Analyser:
    """Walks one formula. Faults go to `faults`, and the walk carries on where it can."""

    def __init__(
        self, op: Op, context: Context, names: dict[str, Meaning], ops: OpLookup, faults: Faults, role: str = ""
    ) -> None:
        self._role = role
        self._op, self._context, self._names, self._ops, self._faults = op, context, names, ops, faults
        self._locals: dict[str, Type] = {}
        self._depth = 0
        self._called: ast.expr | None = None
        self._analysis = Analysis(context)

    def analyse(self, formula: Formula) -> Analysis:
        self._formula = formula
        with self._faults:
            for assignment in formula.assignments:
                self._bind(assignment.targets[0], self._visit(assignment.value))
            self._visit(formula.result)
            if self._context is Context.OPS:
                find_numbers(formula, self._analysis, self._op)
        return self._analysis

    def _complain(self, node: ast.AST, message: str) -> None:
        self._faults.add(self._formula.locate(node), message)

    def _visit(self, node: ast.expr) -> Type:
        visit = getattr(self, f"_{type(node).__name__.lower()}", None)
        if visit is None:
            way_out = "; move the code to a `package.module:function`" * (self._context is Context.KERNEL)
            raise fault(self._formula.locate(node), f"a formula cannot hold this kind of expression{way_out}")
        self._depth += 1
        if self._depth > DEEPEST_FORMULA:
            raise fault(self._formula.locate(node), f"nested more than {DEEPEST_FORMULA} levels deep")
        found: Type = visit(node)
        self._depth -= 1
        self._analysis.types[node] = found
        return found

    def _plain(self, node: ast.expr | None) -> None:
        """Visit a part that is worked out in Python, before any array has a value."""
        if node is None or self._visit(node) is not Kind.ARRAY or self._context is Context.KERNEL:
            return
        if self._context is Context.SHAPE:
            self._complain(node, "an input's value is not known here; use its `shape(...)`, or mark it `static: true`")
        else:
            self._complain(node, "this cannot depend on an array's value; use attrs and shapes, or call an op")

    def _bind(self, target: ast.expr, value: Type) -> None:
        if isinstance(target, ast.Name):
            if target.id in self._names or target.id == "np" or (target.id.startswith("_") and target.id != "_"):
                self._complain(target, f"`{target.id}` is taken; choose another name")
            self._locals[target.id] = value
            self._analysis.meanings[target] = Word.LOCAL
        elif isinstance(target, (ast.Tuple, ast.List)):
            if isinstance(value, Op) and len(target.elts) != len(value.outputs):
                self._complain(target, f"`{value.name}` has {len(value.outputs)} outputs")
            for index, item in enumerate(target.elts):
                self._bind(item, item_type(value, index))
        else:
            raise fault(self._formula.locate(target), "only names can be assigned")

    def _constant(self, node: ast.Constant) -> Type:
        if isinstance(node.value, int) and node.value.bit_length() > 1024:
            self._complain(node, "this number is too large for any dtype")
        return Kind.PLAIN

    def _name(self, node: ast.Name) -> Type:
        name = node.id
        meaning = Word.LOCAL if name in self._locals else self._names.get(name) or global_meaning(name, self._context)
        if meaning is None:
            self._complain(node, f"unknown name `{name}`{suggestion(name, [*self._names, *self._locals, *CONSTANTS])}")
            return Kind.MODULE  # which fits anywhere, so no further fault follows
        if meaning is Word.DTYPE_GROUP:
            self._complain(node, f"`{name}` cannot be used here; write `T in {name}`")
        if isinstance(meaning, Module) and meaning.alias == "np" and self._context is Context.SHAPE:
            self._complain(node, "`np` cannot be used here, where sizes may be unknown; use built-ins such as `prod`")
        if isinstance(meaning, Argument) and meaning.static and self._context is Context.SHAPE:
            meaning = StaticValue(meaning)
        self._analysis.meanings[node] = meaning
        if isinstance(meaning, Argument):
            self._analysis.reads.add(meaning.name)
            return argument_type(meaning)
        if isinstance(meaning, Output):
            return argument_type(meaning.argument)
        if isinstance(meaning, Attr) and meaning.type == "tensor" and self._context is not Context.KERNEL:
            return Kind.ARRAY
        if meaning is Word.COTANGENT:
            return result_type(self._op.without_saved_outputs)
        return self._locals.get(name, Kind.MODULE if isinstance(meaning, Module) else Kind.PLAIN)

    def _attribute(self, node: ast.Attribute) -> Type:
        if node.attr.startswith("_"):
            self._complain(node, f"a formula cannot use the private name `{node.attr}`")
        if isinstance(node.value, ast.Name) and node.value.id == "np" and self._context is not Context.SHAPE:
            self._analysis.meanings[node.value] = NUMPY  # even if an input has that name
            self._analysis.uses_numpy |= self._context is Context.OPS
            return Kind.MODULE
        owner = self._visit(node.value)
        is_cotangent = self._analysis.meanings.get(node.value) is Word.COTANGENT
        if is_cotangent and (output := _outputs_by_spelling(self._op).get(node.attr)):
            if not output.differentiable:
                self._complain(node, f"`{node.attr}` has `differentiable: false`, so it has no cotangent; remove this")
            self._analysis.meanings[node] = Output(output)
            self._analysis.cotangents.add(output.name)
            return argument_type(output)
        callee = self._analysis.meanings.get(node.value.func) if isinstance(node.value, ast.Call) else None
        is_saved = isinstance(callee, Op) and any(output.name == node.attr for output in callee.saved_outputs)
        if is_saved and node.value not in self._analysis.complete_calls:
            self._complain(node, f"only the op's own rules can read `{node.attr}`; remove its `saved: true`")
            return Kind.MODULE
        if isinstance(owner, Op):
            outputs = _outputs_by_spelling(owner)
            if node.attr in outputs:
                self._analysis.meanings[node] = Output(outputs[node.attr])
                return argument_type(outputs[node.attr])
            self._complain(node, f"`{owner.name}` has no output `{node.attr}`{suggestion(node.attr, outputs)}")
        elif owner is Kind.ARRAY and self._context is Context.OPS:
            return self._array_attribute(node, is_cotangent)
        elif owner in (Kind.ARRAY, Kind.ARRAYS) and self._context is not Context.KERNEL:
            self._complain(
                node,
                f"arrays have no attributes here; use `shape(x)`, `rank(x)`, `dtype(x)` or an op, not `.{node.attr}`",
            )
        return Kind.PLAIN if owner is Kind.PLAIN else Kind.MODULE

    def _array_attribute(self, node: ast.Attribute, is_cotangent: bool) -> Type:
        name = node.attr
        self._analysis.uses_numpy = True
        if name in numpy_names.SHAPE_ATTRIBUTES:
            self._analysis.meanings[node] = BUILTINS[Context.OPS][numpy_names.SHAPE_ATTRIBUTES[name]]
            return Kind.PLAIN
        is_result = name in numpy_names.RESULT_FIELDS and not isinstance(
            self._analysis.meanings.get(node.value), (Argument, Output)
        )
        if name in numpy_names.ARRAY_ATTRIBUTES or (is_result and not is_cotangent):
            return Kind.ARRAY
        if name in numpy_names.ARRAY_METHODS:
            if node is not self._called:
                self._complain(node, f"`{name}` is a method; call it, as in `.{name}()`")
        elif name in numpy_names.IN_PLACE_METHODS:
            self._complain(node, f"`.{name}` changes its array, which a formula cannot; call a function of `np.`")
        elif not name.startswith("_"):
            outputs = _outputs_by_spelling(self._op) if is_cotangent else {}
            known = [*outputs, *numpy_names.ARRAY_METHODS, *numpy_names.ARRAY_ATTRIBUTES, *numpy_names.SHAPE_ATTRIBUTES]
            what = f"`{self._op.name}` has no output" if is_cotangent else "a traced array has no attribute"
            hint = suggestion(name, sorted(known)) or suggestion(name, outputs) or "; call a function of `np.` or an op"
            if nearest(name, outputs):
                hint = suggestion(name, outputs)
            self._complain(node, f"{what} `{name}`{hint}")
        return Kind.MODULE

    def _operation(self, node: ast.expr, operator: ast.AST, *operands: ast.expr) -> Type:
        if self._context is not Context.OPS or OPERATORS[type(operator)].op is None:
            for operand in operands:
                self._plain(operand)
            return Kind.PLAIN
        types = [self._visit(operand) for operand in operands]
        if any(isinstance(found, Op) for found in types):
            self._complain(node, "this has several outputs; pick one by name, as in `grad.output`")
        return Kind.ARRAYS if Kind.ARRAYS in types else Kind.ARRAY if Kind.ARRAY in types else Kind.PLAIN

    def _binop(self, node: ast.BinOp) -> Type:
        return self._operation(node, node.op, node.left, node.right)

    def _unaryop(self, node: ast.UnaryOp) -> Type:
        if isinstance(node.op, ast.UAdd) and self._context is Context.OPS:
            return self._visit(node.operand)
        return self._operation(node, node.op, node.operand)

    def _boolop(self, node: ast.BoolOp) -> Type:
        return self._operation(node, node.op, *node.values)

    def _compare(self, node: ast.Compare) -> Type:
        operator, right = node.ops[0], node.comparators[0]
        if len(node.ops) > 1:
            # Between arrays a middle operand is spelt twice, so it must be no more than a name.
            has_ops = all(OPERATORS[type(each)].op for each in node.ops)
            is_simple = has_ops and all(isinstance(middle, ast.Name) for middle in node.comparators[:-1])
            return self._operation(node, operator if is_simple else ast.And(), node.left, *node.comparators)
        if isinstance(operator, (ast.Is, ast.IsNot)):
            self._inspected(node.left)
            self._plain(right)
            return Kind.PLAIN
        is_group = isinstance(right, ast.Name) and right.id in dtype_names.GROUPS and right.id not in self._names
        if isinstance(operator, (ast.In, ast.NotIn)) and is_group:
            self._analysis.meanings[right] = Word.DTYPE_GROUP
            self._plain(node.left)
            return Kind.PLAIN
        return self._operation(node, operator, node.left, right)

    def _inspected(self, node: ast.expr) -> Type:
        """Visit an array of which only the shape, dtype or presence is asked."""
        meaning = self._names.get(node.id) if isinstance(node, ast.Name) else None
        if not isinstance(meaning, Argument):
            return self._visit(node)
        self._analysis.meanings[node] = meaning
        return argument_type(meaning)

    def _ifexp(self, node: ast.IfExp) -> Type:
        self._plain(node.test)
        first, second = self._visit(node.body), self._visit(node.orelse)
        return second if first is Kind.PLAIN else first

    def _sequence(self, node: ast.Tuple | ast.List) -> Type:
        types = [self._visit(item) for item in node.elts]
        return Kind.ARRAYS if Kind.ARRAY in types or Kind.ARRAYS in types else Kind.PLAIN

    _tuple = _list = _sequence

    def _starred(self, node: ast.Starred) -> Type:
        return item_type(self._visit(node.value))

    def _subscript(self, node: ast.Subscript) -> Type:
        owner = self._visit(node.value)
        if owner is Kind.ARRAY and self._context is Context.SHAPE:
            self._plain(node.value)
        self._visit(node.slice)
        if isinstance(node.slice, ast.Slice):
            return Kind.ARRAYS if isinstance(owner, Op) else owner
        index = node.slice.value if isinstance(node.slice, ast.Constant) else None
        if isinstance(owner, Op) and isinstance(index, int) and index >= len(owner.outputs):
            self._complain(node.slice, f"`{owner.name}` has {len(owner.outputs)} outputs")
        return item_type(owner, index if isinstance(owner, Op) and isinstance(index, int) else None)

    def _slice(self, node: ast.Slice) -> Type:
        for bound in filter(None, (node.lower, node.upper, node.step)):
            self._visit(bound)
        return Kind.PLAIN

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Type:
        outer = dict(self._locals)
        for loop in node.generators:
            if loop.is_async:
                self._complain(node, "a formula cannot be async")
            self._plain(loop.iter)
            items = self._analysis.types[loop.iter]
            self._bind(loop.target, items if isinstance(items, tuple) else item_type(items))
            for condition in loop.ifs:
                self._plain(condition)
        item = self._visit(node.elt)
        self._locals = outer
        return Kind.ARRAYS if item is Kind.ARRAY else Kind.PLAIN

    _listcomp = _generatorexp = _comprehension

    def _call(self, node: ast.Call) -> Type:
        keywords = [keyword.arg for keyword in node.keywords]
        if None in keywords or len(set(keywords)) < len(keywords) or "__debug__" in keywords:
            raise fault(self._formula.locate(node), "give each keyword argument once, by name")
        if isinstance(node.func, ast.Name):
            name = node.func.id
            meaning = self._names.get(name)
            if name in BUILTINS[self._context]:
                return self._builtin(node, name)
            if not (isinstance(meaning, Attr) and meaning.item_type == "function"):
                return self._op_call(node, name)
        outer, self._called = self._called, node.func
        self._visit(node.func)
        self._called = outer
        types = self._arguments(node)
        if self._context is Context.OPS and isinstance(node.func, ast.Attribute):
            return self._attribute_call(node, node.func, types)
        # What a hand-written function returns is taken for an array, unless it is part of a shape rule.
        return Kind.ARRAY if self._context is Context.OPS else Kind.PLAIN

    def _attribute_call(self, node: ast.Call, function: ast.Attribute, types: list[Type]) -> Type:
        """Among ops, a call of a module's function or of a method."""
        if isinstance(self._analysis.meanings.get(function), Output):
            name, owner = function.attr, ast.unparse(function.value)
            way_out = f"write `np.{name}({owner}.{name})`" if name in numpy_names.ARRAY_METHODS else "drop the brackets"
            self._complain(function, f"`{owner}.{name}` is the output `{name}`, so it cannot be called; {way_out}")
            return Kind.MODULE
        owner_type = self._analysis.types.get(function.value)
        if owner_type is Kind.ARRAY and self._analysis.types[function] is not Kind.MODULE:
            self._complain(function, f"`.{function.attr}` is not a method; drop the brackets")
        name = find_dotted_name(function, self._analysis)
        has_arrays = any(found in (Kind.ARRAY, Kind.ARRAYS) for found in (owner_type, *types))
        is_method = owner_type is Kind.ARRAY or (owner_type is Kind.PLAIN and self._analysis.uses_numpy)
        if not is_method and name.partition(".")[0] not in ("numpy", "scipy"):
            return Kind.ARRAY
        if name.startswith("numpy.random.") and self._analysis.uses_numpy:
            self._complain(node, "a trace would draw from `np.random` only once; call an op such as `RandomUniform`")
        for keyword in (keyword for keyword in node.keywords if keyword.arg == "out"):
            self._complain(keyword, "a formula cannot write into an array; remove `out=`, and use the result")
        if any(isinstance(found, Op) for found in types):
            self._complain(node, "an argument has several outputs; pick one by name, as in `grad.output`")
        if name.removeprefix("numpy.") in numpy_names.INSPECTING_FUNCTIONS:
            return Kind.PLAIN
        self._analysis.numpy_calls[node] = name
        return Kind.ARRAY if has_arrays or not self._analysis.uses_numpy else Kind.PLAIN

    def _arguments(self, node: ast.Call) -> list[Type]:
        return [self._visit(value) for value in (*node.args, *(keyword.value for keyword in node.keywords))]

    def _builtin(self, node: ast.Call, name: str) -> Type:
        builtin = self._analysis.meanings[node.func] = BUILTINS[self._context][name]
        is_spread = node.keywords or any(isinstance(argument, ast.Starred) for argument in node.args)
        if builtin.arity is not None and (len(node.args) != builtin.arity or is_spread):
            raise fault(self._formula.locate(node), f"`{name}` takes {amount(builtin.arity, 'argument')}")
        if name in ("shape", "rank", "size", "dtype", "contents"):
            types = [self._inspected(node.args[0])]
        elif name == "unbroadcast":
            types = [self._visit(node.args[0]), self._inspected(node.args[1])]
        else:
            types = self._arguments(node)
        if name == "used" and not isinstance(self._analysis.meanings.get(node.args[0]), Output):
            raise fault(
                self._formula.locate(node), "`used` takes the cotangent of one output, as in `used(grad.output)`"
            )
        if self._context is Context.OPS and name in ON_ARRAYS and _suits_arrays(name, types):
            builtin = self._analysis.meanings[node.func] = ON_ARRAYS[name]
            if node.keywords:
                self._complain(node.keywords[0], f"`{name}` of arrays takes no keywords")
        if (
            name == "broadcast" and self._context is Context.SHAPE and not node.keywords
        ):  # an array stands for its shape
            return Kind.PLAIN
        if Kind.ARRAY in types and not builtin.takes_arrays and self._context is not Context.KERNEL:
            self._plain((*node.args, *(keyword.value for keyword in node.keywords))[types.index(Kind.ARRAY)])
        if name in ("zip", "enumerate"):
            return (Kind.PLAIN,) * (name == "enumerate") + tuple(
                t if isinstance(t, tuple) else item_type(t) for t in types
            )
        if name in ("list", "tuple", "reversed") and types:
            return Kind.ARRAYS if isinstance(types[0], Op) else types[0]
        return Kind.ARRAY if builtin.gives_array else Kind.PLAIN

    def _op_call(self, node: ast.Call, name: str) -> Type:
        self._arguments(node)
        callee = self._ops.find(name) if self._context is Context.OPS else None
        if callee is not None:
            self._analysis.meanings[node.func] = self._analysis.callees[name] = callee
            self._analysis.meanings.update(bind_arguments(node, callee, self._complain))
            # A batching rule has to return the saved outputs too, and only the op itself can compute them.
            if callee is self._op and self._role == "batching" and callee.saved_outputs:
                self._analysis.complete_calls.add(node)
                return result_type(callee)
            return result_type(callee.without_saved_outputs)
        if self._context is Context.OPS:
            if not self._ops.is_broken(name):
                candidates = [*BUILTINS[self._context], *self._ops.names()]
                self._complain(node, f"unknown op or function `{name}`{suggestion(name, candidates)}")
        elif self._ops.find(name):
            self._complain(node, f"only gradients, decompositions and batching rules can call an op such as `{name}`")
        else:
            self._complain(node, f"unknown function `{name}`{suggestion(name, BUILTINS[self._context])}")
        return Kind.MODULE


def _outputs_by_spelling(op: Op) -> dict[str, Argument]:
    return {spelling: output for output in op.outputs for spelling in (output.name, output.parameter)}


def _suits_arrays(builtin: str, types: list[Type]) -> bool:
    """As in `abs(x)`, `sum(xs)`, `max(xs)` and `max(x, 0)`; but not `max(x)`, which would be a reduction."""
    if ON_ARRAYS[builtin].arity == 1:
        return types == [Kind.ARRAY]
    if builtin == "sum":
        return types[:1] == [Kind.ARRAYS] and len(types) <= 2
    return types == [Kind.ARRAYS] or (len(types) > 1 and Kind.ARRAY in types)
