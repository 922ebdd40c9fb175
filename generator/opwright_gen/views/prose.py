"""An op as a reader sees it: what docstrings, reference pages and the terminal all show."""

from __future__ import annotations

from typing import Any, NamedTuple

from opwright_gen.model import NO_DEFAULT, Argument, Attr, Example, Op, Reference, TypedLiteral
from opwright_gen.views.literals import literal


class Entry(NamedTuple):
    """A parameter or an output."""

    name: str
    type: str
    default: str
    description: str


class ProseView:
    def __init__(self, op: Op) -> None:
        self._op = op
        self.name, self.function, self.location = op.name, op.python.name, op.location
        self.summary, self.description, self.traits = op.summary, op.description, op.traits
        self.references = op.references
        self.parameters = [self._entry(parameter) for parameter in op.parameters]
        self.outputs = [self._entry(output) for output in op.visible_outputs]
        self.dtypes = [
            (attr.name, ", ".join(attr.allowed) or "any dtype")
            for attr in op.attrs
            if attr.inferred and attr.item_type == "dtype"
        ]
        """Each dtype that the inputs determine, with what it may be."""
        self.requirements = [(requirement.condition.text, requirement.message) for requirement in op.requires]
        self.domain = [(condition.text, message) for condition, message in op.domain]
        self.examples = [self._example(example) for example in op.examples]

    def _entry(self, item: Argument | Attr) -> Entry:
        if isinstance(item, Argument):
            is_counted = item.length not in (None, item.type)
            kind = (
                f"list of {item.type}" if is_counted else f"list, of dtypes {item.type}" if item.length else item.type
            )
            kind += f", a path to {item.path}" if item.path else ""
            kind += ", not differentiable" * (not item.differentiable)
        elif item.allowed:
            kind = (
                f"{item.type}: {', '.join(item.allowed if item.item_type == 'dtype' else map(literal, item.allowed))}"
            )
        else:
            kind = item.type
        default = "" if item.default is NO_DEFAULT else _shown(item.default)
        return Entry(item.parameter, kind, default, " ".join(item.description.split()))

    def _example(self, example: Example) -> str:
        if example.doctest:
            return example.doctest
        arguments: list[str] = []
        for index, item in enumerate(self._op.parameters):
            if item.name in example.arguments:
                by_position = isinstance(item, Argument) and index == len(arguments) < self._op.keyword_only_from
                arguments.append(f"{f'{item.parameter}=' * (not by_position)}{_shown(example.arguments[item.name])}")
        several = len(self._op.visible_outputs) > 1
        results = ", ".join(f"{f'{name}=' * several}{_shown(value)}" for name, value in example.returns.items())
        return f"{self.function}({', '.join(arguments)}){f'  # {results}' if results else ''}"

    @property
    def signature(self) -> str:
        parts = [f"{entry.name}={entry.default}" if entry.default else entry.name for entry in self.parameters]
        parts.insert(self._op.keyword_only_from, "*")
        return f"{self.function}({', '.join(parts)}, name=None, device=None)"

    @property
    def decomposition(self) -> str:
        return self._op.decomposition.text if self._op.decomposition else ""

    @property
    def gradients(self) -> list[tuple[str, str]]:
        """What the rules may read of saved outputs, and then a label and a formula for each differentiable input."""
        op, rules = self._op, self._op.gradient
        found = [(f"saved output {o.name}", " ".join(o.description.split()) or o.type) for o in op.saved_outputs]
        for argument in op.differentiable_inputs:
            label = f"gradient of {argument.name}"
            if isinstance(rules, Reference) or (op.tracing and not any(rule.formula for rule in rules.values())):
                found.append((label, str(op.tracing or rules)))
            elif rule := rules.get(argument.name):
                label = f"d{op.differentiable_outputs[0].name}/d{argument.name}" if rule.is_derivative else label
                if rule.joint_inputs:
                    if argument.name != rule.joint_inputs[0]:
                        continue
                    label = f"gradient of {', '.join(rule.joint_inputs)}"
                found.append((label, rule.formula.text if rule.formula else "0"))
            else:
                found.append((label, "that of the decomposition" if op.decomposition else "not defined"))
        return found

    @property
    def docstring(self) -> str:
        def line(entry: Entry) -> str:
            return f"{entry.name} ({entry.type}){f': {entry.description}' if entry.description else ''}"

        sections = {
            "Args": map(line, self.parameters),
            "Returns": map(line, self.outputs),
            "Dtypes": (f"{name}: {allowed}" for name, allowed in self.dtypes),
            "Requires": dict.fromkeys(message for _, message in self.requirements),
            "References": self.references,
            "Domain": (f"{' '.join(condition.split())}: {message}" for condition, message in self.domain),
            "Examples": "\n".join(f"{example}\n" if ">>>" in example else example for example in self.examples)
            .strip()
            .splitlines(),
        }
        blocks = [self.summary, self.description]
        for title, lines in sections.items():
            body = "\n    ".join(lines)
            blocks.append(body and f"{title}:\n    {body}")
        return "\n\n".join(filter(None, [*blocks, f"Op `{self.name}`, defined at {self.location}."]))


def _shown(value: Any) -> str:
    if isinstance(value, TypedLiteral):
        return f"np.array({_shown(value.value)}, {literal('object' if value.dtype == 'string' else value.dtype)})"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, float):
        return literal(value).replace("rt.", "np.")
    return repr(value) if isinstance(value, complex) else literal(value)
