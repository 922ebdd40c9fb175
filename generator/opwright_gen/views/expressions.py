"""An analysed formula as Python source."""

from __future__ import annotations

import ast
import functools
import itertools
from collections.abc import Callable, Sequence
from keyword import iskeyword
from typing import NamedTuple

from opwright_gen import naming
from opwright_gen.formulas import numpy_names, vocabulary
from opwright_gen.formulas.meanings import Analysis, Kind, Module, Output, StaticValue, Word
from opwright_gen.formulas.numbers import is_comparison
from opwright_gen.formulas.vocabulary import ATOM, CONDITIONAL, CONSTANTS, OPERATORS, OR, Builtin, Context
from opwright_gen.model import DERIVED_DTYPE, HELD_DTYPE, Argument, Attr, Formula, Op, Reference
from opwright_gen.views.imports import Imports
from opwright_gen.views.literals import literal, tuple_of


class Code(NamedTuple):
    text: str
    precedence: int = ATOM

    def at_least(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


class Variables:
    """The names that an op's inputs, outputs and attrs have inside a generated function."""

    def __init__(self, op: Op, imports: Imports, in_gradient: bool = False) -> None:
        self.op, self.imports = op, imports
        self.taken = {item.parameter for item in op.parameters}
        self.inputs = {argument.name: argument.parameter for argument in op.inputs}
        self.outputs: dict[str, str] = {}
        if in_gradient:
            self.taken.add("grad")
            self.inputs = {name: self.fresh(local) if local == "grad" else local for name, local in self.inputs.items()}
            self.outputs = {output.name: self.fresh(output.parameter) for output in op.outputs}

    def fresh(self, name: str) -> str:
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    @property
    def parameters(self) -> list[str]:
        """Those of a compiled formula: inputs, outputs if it is a gradient, then attrs."""
        return [*self.inputs.values(), *self.outputs.values(), *(attr.parameter for attr in self.op.given_attrs)]

    def call(self, function: Reference, reads_static_inputs: bool = False) -> str:
        """A call of a hand-written function, with the inputs by position and the attrs by keyword."""
        inputs = [
            f"rt.shapes.value_of({a.parameter})" if a.static and reads_static_inputs else a.parameter
            for a in self.op.inputs
        ]
        attrs = [f"{a.name}{'_' * iskeyword(a.name)}={a.parameter}" for a in self.op.given_attrs]
        return f"{self.imports.function(function)}({', '.join(inputs + attrs)})"

    def attr(self, attr: Attr) -> str:
        """An attr's value. One that the inputs determine is read from them."""
        if not attr.inferred:
            return attr.parameter
        source = min(
            (a for a in self.op.inputs if attr.name in (a.type, a.length)), key=lambda a: (a.optional, bool(a.length))
        )
        value = self.inputs[source.name]
        if attr.type == "int":
            return f"{self.imports.builtin('len', self.taken)}({value}{' or ()' * source.optional})"
        if attr.is_list:
            return f"[item.dtype for item in {value}{' or ()' * source.optional}]"
        found = f"{value}[0].dtype" if source.length else f"{value}.dtype"
        if source.optional and isinstance(attr.default, str):
            return f"({self.dtype(attr.default)} if {value} is None else {found})"
        return found

    def dtype(self, expression: str) -> str:
        """The dtype that `float32`, `T` or `real(T)` stands for."""
        if derived := DERIVED_DTYPE.fullmatch(expression):
            return f"rt.{derived[1]}_dtype({self.dtype(derived[2])})"
        if held := HELD_DTYPE.fullmatch(expression):
            return f"rt.contents({self.inputs[held[1]]}).dtype"
        attr = self.op.attr_named.get(expression)
        return self.attr(attr) if attr else f"rt.as_dtype({literal(expression)})"


class Speller:
    """Spells the parts of one formula."""

    def __init__(self, formula: Formula, analysis: Analysis, variables: Variables) -> None:
        self._formula, self._analysis, self._variables = formula, analysis, variables
        self._imports = variables.imports
        self._locals: dict[str, str] = {}
        for node, meaning in analysis.meanings.items():
            if meaning is Word.LOCAL and isinstance(node, ast.Name) and node.id not in self._locals:
                if isinstance(node.ctx, ast.Store):
                    continue  # one that is never read is spelt `_`
                name = naming.parameter_name(node.id)
                while name in variables.taken or name in self._locals.values():
                    name += "_"
                self._locals[node.id] = name
        self._in_scope = variables.taken.union(self._locals.values())

    def assignments(self) -> list[str]:
        return [f"{self._target(line.targets[0])} = {self.text(line.value)}" for line in self._formula.assignments]

    def body(self, dtypes: Callable[[], str] | None = None) -> list[str]:
        """`dtypes` spells those that the result should have, which NumPy's promotion may have left."""
        result = self.text(self._formula.result)
        if dtypes and self._analysis.uses_numpy:
            result = f"{self._imports.use('_fx.cast_results')}({result}, {dtypes()})"
        return [*self.assignments(), f"return {result}"]

    def text(self, node: ast.expr) -> str:
        return self.code(node).text

    def code(self, node: ast.expr) -> Code:
        spelt: Code = getattr(self, f"_{type(node).__name__.lower()}")(node)
        return spelt

    def standard_call(self, operator: type[ast.AST], *operands: str) -> Code:
        return Code(f"{self._imports.standard_op(OPERATORS[operator].op or '')}({', '.join(operands)})")

    def _operator_call(self, node: ast.expr, operator: ast.AST, *operands: ast.expr) -> Code:
        spellings = OPERATORS[type(operator)]
        if self._analysis.uses_numpy:
            function = self._imports.use(f"np.{numpy_names.UFUNCS[spellings.symbol]}")
        else:
            function = self._imports.standard_op(spellings.op or "")
        return Code(f"{self._fitted(node, function)}({', '.join(map(self.text, operands))})")

    def _fitted(self, node: ast.expr, function: str) -> str:
        meetings = self._analysis.meetings.get(node)
        # A NumPy function may want its integers as indices and its masks as conditions, so they are left alone.
        keeps_discrete = node in self._analysis.numpy_calls or isinstance(node, (ast.List, ast.Tuple))
        fit = "_fx.fitted_floats" if keeps_discrete else "_fx.fitted"
        return f"{self._imports.use(fit)}({function}, {literal(meetings)})" if meetings else function

    def factor(self, node: ast.expr, is_complex: bool = False) -> str:
        """`node`, in a dtype that can multiply `grad`, which `is_complex` although the op's input may be real."""
        is_loose = node in self._analysis.numbers or (is_comparison(node) and self._is_op(node))
        is_loose |= self._analysis.uses_numpy or is_complex
        return f"{self._imports.use('_fx.like')}({self.text(node)}, grad)" if is_loose else self.text(node)

    def _target(self, node: ast.expr) -> str:
        text = self.text(node)
        return text[1:-1] if isinstance(node, ast.Tuple) and len(node.elts) > 1 else text

    def _is_op(self, node: ast.expr) -> bool:
        """Whether an operator is spelt as a call. NumPy's need that only to fit a dtype, or to chain comparisons."""
        if self._analysis.context is not Context.OPS or self._analysis.types[node] is not Kind.ARRAY:
            return False
        is_chain = isinstance(node, ast.Compare) and len(node.ops) > 1
        return not self._analysis.uses_numpy or node in self._analysis.meetings or is_chain

    def _constant(self, node: ast.Constant) -> Code:
        is_number = isinstance(node.value, (int, float, complex))
        return Code(literal(node.value), vocabulary.POWER if is_number else ATOM)  # `1.real` needs brackets

    def _name(self, node: ast.Name) -> Code:
        meaning = self._analysis.meanings[node]
        match meaning:
            case Argument():
                return Code(self._variables.inputs[meaning.name])
            case StaticValue():
                return Code(f"rt.shapes.value_of({self._variables.inputs[meaning.argument.name]})")
            case Output():
                return Code(self._variables.outputs[meaning.argument.name])
            case Attr():
                return Code(self._variables.attr(meaning))
            case Module():
                is_numpy = meaning.path == "numpy"
                return Code(self._imports.use("np") if is_numpy else self._imports.module(meaning.path, meaning.alias))
            case Builtin():
                return Code(self._imports.builtin(meaning.spelling, self._in_scope))
            case Word.CONSTANT:
                return Code(self._imports.use(CONSTANTS[node.id]))
            case Word.DTYPE:
                return Code(f"rt.as_dtype({literal(node.id)})")
            case Word.LOCAL:
                return Code(self._locals.get(node.id, "_"))
            case Word.COTANGENT if self._variables.op.saved_outputs and len(self._variables.op.visible_outputs) == 1:
                return Code(f"grad.{self._variables.op.visible_outputs[0].parameter}")
        return Code(node.id)

    def _attribute(self, node: ast.Attribute) -> Code:
        output = self._analysis.meanings.get(node)
        owner = self.code(node.value)
        if isinstance(output, Builtin) and not output.spelling.startswith("."):
            return Code(f"{self._imports.use(output.spelling)}({owner.text})")
        if self._analysis.meanings.get(node.value) is Word.COTANGENT and isinstance(output, Output):
            owner = Code("grad")
        if not isinstance(output, Output):
            return Code(f"{owner.at_least(ATOM)}.{node.attr}")
        if self._analysis.meanings.get(node.value) is Word.COTANGENT and len(self._variables.op.outputs) == 1:
            return owner
        return Code(f"{owner.at_least(ATOM)}.{output.argument.parameter}")

    def _binop(self, node: ast.BinOp) -> Code:
        if self._is_op(node):
            return self._operator_call(node, node.op, node.left, node.right)
        left, right = self.code(node.left), self.code(node.right)
        is_array = self._analysis.types[node] is Kind.ARRAY or node in self._analysis.numbers
        if isinstance(node.op, ast.Add) and self._analysis.context is not Context.KERNEL and not is_array:
            # Shapes are tuples, so `shape(x) + [1]` would fail as Python.
            if isinstance(node.right, ast.List) and isinstance(node.left, (ast.Call, ast.Subscript)):
                return Code(f"[*{left.text}, {right.text[1:]}")
            if isinstance(node.left, ast.List) and node.left.elts and isinstance(node.right, (ast.Call, ast.Subscript)):
                return Code(f"{left.text[:-1]}, *{right.text}]")
        symbol, precedence, *_ = OPERATORS[type(node.op)]
        to_the_right = isinstance(node.op, ast.Pow)
        is_number = isinstance(node.left, ast.Constant)
        first = left.at_least(precedence + (to_the_right and not is_number))
        return Code(f"{first} {symbol} {right.at_least(precedence + (not to_the_right))}", precedence)

    def _unaryop(self, node: ast.UnaryOp) -> Code:
        if self._is_op(node):
            is_plus = isinstance(node.op, ast.UAdd)
            return self.code(node.operand) if is_plus else self._operator_call(node, node.op, node.operand)
        symbol, precedence, *_ = OPERATORS[type(node.op)]
        return Code(f"{symbol}{self.code(node.operand).at_least(precedence + 1)}", precedence)

    def _boolop(self, node: ast.BoolOp) -> Code:
        symbol, precedence, *_ = OPERATORS[type(node.op)]
        return Code(f" {symbol} ".join(self.code(value).at_least(vocabulary.NOT) for value in node.values), precedence)

    def _compare(self, node: ast.Compare) -> Code:
        right = node.comparators[0]
        if self._is_op(node):
            pairs = zip(node.ops, itertools.pairwise([node.left, *node.comparators]), strict=True)
            tests = [self._operator_call(node, operator, *pair) for operator, pair in pairs]
            return functools.reduce(lambda left, right: self.standard_call(ast.BitAnd, left.text, right.text), tests)
        if isinstance(right, ast.Name) and self._analysis.meanings[right] is Word.DTYPE_GROUP:
            test = f"rt.among({self.text(node.left)}, {literal((right.id,))})"
            return Code(f"not {test}", vocabulary.NOT) if isinstance(node.ops[0], ast.NotIn) else Code(test)
        parts = [self.code(node.left).at_least(vocabulary.BIT_OR)]
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            parts += [OPERATORS[type(operator)].symbol, self.code(operand).at_least(vocabulary.BIT_OR)]
        return Code(" ".join(parts), vocabulary.COMPARISON)

    def _ifexp(self, node: ast.IfExp) -> Code:
        return self.conditional(node.test, self.code(node.body), self.code(node.orelse))

    def conditional(self, test: ast.expr, then: Code, otherwise: Code) -> Code:
        return Code(f"{then.at_least(OR)} if {self.code(test).at_least(OR)} else {otherwise.text}", CONDITIONAL)

    def _tuple(self, node: ast.Tuple) -> Code:
        return self._fitted_items(node) or Code(tuple_of([self.text(item) for item in node.elts]))

    def _list(self, node: ast.List) -> Code:
        return self._fitted_items(node) or Code(f"[{', '.join(map(self.text, node.elts))}]")

    def _fitted_items(self, node: ast.List | ast.Tuple) -> Code | None:
        if node not in self._analysis.meetings:
            return None
        return Code(f"{self._fitted(node, 'lambda *items: [*items]')}({', '.join(map(self.text, node.elts))})")

    def _starred(self, node: ast.Starred) -> Code:
        return Code(f"*{self.code(node.value).at_least(vocabulary.BIT_OR)}")

    def _subscript(self, node: ast.Subscript) -> Code:
        types = self._analysis.types
        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        is_array = types.get(node.value) is Kind.ARRAY or node.value in self._analysis.numbers
        index = self._target(node.slice)
        if self._analysis.uses_numpy and is_array and any(types.get(item) is Kind.ARRAY for item in items):
            return Code(f"{self._imports.use('_fx.Indexable')}({self.text(node.value)})[{index}]")
        if isinstance(node.slice, ast.Tuple) and len(node.slice.elts) == 1:
            index = index[1:-1]
        return Code(f"{self.code(node.value).at_least(ATOM)}[{index}]")

    def _slice(self, node: ast.Slice) -> Code:
        bounds = (node.lower, node.upper, node.step) if node.step else (node.lower, node.upper)
        return Code(":".join(self.text(bound) if bound else "" for bound in bounds))

    def _loops(self, node: ast.ListComp | ast.GeneratorExp) -> str:
        parts = [self.text(node.elt)]
        for loop in node.generators:
            parts.append(f"for {self._target(loop.target)} in {self.code(loop.iter).at_least(OR)}")
            parts += [f"if {self.code(condition).at_least(OR)}" for condition in loop.ifs]
        return " ".join(parts)

    def _listcomp(self, node: ast.ListComp) -> Code:
        return Code(f"[{self._loops(node)}]")

    def _generatorexp(self, node: ast.GeneratorExp) -> Code:
        return Code(f"({self._loops(node)})")

    def _call(self, node: ast.Call) -> Code:
        callee = self._analysis.meanings.get(node.func)
        if isinstance(callee, Op):
            function = self._imports.op(callee)
            if node in self._analysis.complete_calls:
                function = f"{callee.snake_name.upper()}.function"
            return Code(f"{self._fitted(node, function)}({self._arguments(node)})")
        if node in self._analysis.numpy_calls:
            return self._numpy_call(node)
        if not isinstance(callee, Builtin):
            return Code(f"{self.code(node.func).at_least(ATOM)}({self._arguments(node)})")
        if callee.spelling.startswith("."):
            return Code(self.code(node.args[0]).at_least(ATOM) + callee.spelling)
        if callee.spelling == "_fx.used":
            return self._used(node.args[0])
        if callee.spelling.endswith(".broadcast") and self._analysis.context is Context.SHAPE and not node.keywords:
            return Code(f"{self._imports.use(callee.spelling)}({', '.join(map(self._shape, node.args))})")
        if "." in callee.spelling:
            return Code(f"{self._fitted(node, self._imports.use(callee.spelling))}({self._arguments(node)})")
        match callee.spelling, node.args, node.keywords:  # spelt as linters want them
            case "list", [ast.ListComp() | ast.GeneratorExp() as items], []:
                return Code(f"[{self._loops(items)}]")
            case "set", [ast.ListComp() | ast.GeneratorExp() as items], []:
                return Code(f"{{{self._loops(items)}}}")
            case "all" | "any" | "max" | "min" | "sum", [ast.ListComp() as items], []:
                return Code(f"{self._imports.builtin(callee.spelling, self._in_scope)}({self._loops(items)})")
        strict = ["strict=True"] * (callee.spelling == "zip" and not node.keywords)
        return Code(f"{self._imports.builtin(callee.spelling, self._in_scope)}({self._arguments(node, strict)})")

    def _numpy_call(self, node: ast.Call) -> Code:
        assert isinstance(node.func, ast.Attribute)
        name, function, arguments = node.func.attr, self.text(node.func), self._arguments(node)
        if not self._analysis.numpy_calls[node] and name in numpy_names.METHODS_WITH_ARRAY_ARGUMENTS:
            function = self._imports.use(f"np.{name}")
            arguments = ", ".join(filter(None, [self.text(node.func.value), arguments]))
        is_creation = self._analysis.numpy_calls[node].removeprefix("numpy.") in numpy_names.CREATION_FUNCTIONS
        is_from_scipy = self._analysis.numpy_calls[node].startswith("scipy.")
        overlooks_tracers = is_from_scipy or name in numpy_names.PARTLY_DISPATCHED
        if is_creation or (overlooks_tracers and self._analysis.types[node] is Kind.ARRAY):
            function = f"{self._imports.use('_fx.dispatched')}({function})"
        return Code(f"{self._fitted(node, function)}({arguments})")

    def _shape(self, node: ast.expr) -> str:
        """A shape, for which an array may stand; so may a list of arrays, spread."""
        if self._analysis.types[node] is not Kind.ARRAY:
            return self.text(node)
        if isinstance(node, ast.Starred):
            return f"*[item.shape for item in {self.code(node.value).at_least(OR)}]"
        return f"{self.code(node).at_least(ATOM)}.shape"

    def _used(self, cotangent: ast.expr) -> Code:
        output = self._analysis.meanings[cotangent]
        assert isinstance(output, Output)
        if len(self._variables.op.outputs) == 1:
            return Code("True")
        return Code(f"{self._imports.use('_fx.used')}(grad, {literal(output.argument.parameter)})")

    def _arguments(self, node: ast.Call, more: Sequence[str] = ()) -> str:
        parts = [self.text(argument) for argument in node.args]
        for keyword in node.keywords:
            parameter = self._analysis.meanings.get(keyword)
            name = parameter.parameter if isinstance(parameter, (Argument, Attr)) else keyword.arg
            parts.append(f"{name}={self.text(keyword.value)}")
        parts += more
        is_lone_generator = len(parts) == 1 and node.args and isinstance(node.args[0], ast.GeneratorExp)
        return parts[0][1:-1] if is_lone_generator else ", ".join(parts)


class Definition(NamedTuple):
    """A generated helper function."""

    name: str
    parameters: list[str]
    body: list[str]
    docstring: str = ""
    returns: str = "Any"
