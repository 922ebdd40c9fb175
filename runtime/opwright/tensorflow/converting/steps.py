"""A model's nodes as steps that point at each other: only those that are needed, in an order in which they can run."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, TypeAlias

from opwright.core.errors import OpValueError
from opwright.graph.named_graph import split_name

ENTERS = frozenset(("Enter", "RefEnter"))
EXITS = frozenset(("Exit", "RefExit"))
IDENTITIES = frozenset(("Identity", "RefIdentity"))
MERGES = frozenset(("Merge", "RefMerge"))
NEXT_ITERATIONS = frozenset(("NextIteration", "RefNextIteration"))
PLACEHOLDERS = frozenset(("Placeholder", "PlaceholderV2"))
SWITCHES = frozenset(("Switch", "RefSwitch"))

Output: TypeAlias = "tuple[Step, int]"


class Step:
    """One node of a model, linked to the steps that it uses. `attrs` maps names to `AttrValue` messages."""

    __slots__ = ("attrs", "control", "inputs", "name", "op")

    def __init__(self, name: str, op: str = "", attrs: Mapping[str, Any] | None = None) -> None:
        self.name, self.op, self.attrs = name, op, {} if attrs is None else attrs
        self.inputs: list[Output] = []
        self.control: list[Step] = []

    @property
    def earlier(self) -> list[Step]:
        return [step for step, _ in self.inputs] + self.control

    def __str__(self) -> str:
        return f"{self.op} {self.name!r}"


class Given(Step):
    """A value from outside: a feed, an asset or a function's argument. It is in no list of steps."""

    __slots__ = ()


def locate_tensor(name: str) -> tuple[str, int]:
    """Return the node and the output that a name such as `node` or `node:1` stands for."""
    node, index = split_name(name)
    return node, index or 0


def every_node(graph_def: Any) -> list[Any]:
    """Return the nodes of a graph and of all its functions."""
    return [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]


def by_name(nodes: Iterable[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for node in nodes:
        if found.setdefault(node.name, node) is not node:
            raise OpValueError(f"two nodes are named {node.name!r}")
    return found


class Linker:
    """Makes steps of `NodeDef`s as they are named. `locate` turns an input's text into nodes' names and indices."""

    def __init__(
        self,
        nodes: Mapping[str, Any],
        given: Mapping[tuple[str, int], Given],
        locate: Callable[[str], list[tuple[str, int]]] = lambda text: [locate_tensor(text)],
    ) -> None:
        self._nodes, self._locate, self._given = nodes, locate, given
        self._steps: dict[str, Step] = {}
        self._unlinked: list[Step] = []

    def outputs(self, text: str) -> list[Output]:
        return [
            (self._given[place], 0) if place in self._given else (self._step(place[0]), place[1])
            for place in self._locate(text)
        ]

    def output(self, text: str) -> Output:
        outputs = self.outputs(text)
        if len(outputs) != 1:
            raise OpValueError(f"{text!r} is a list of {len(outputs)} tensors, where one is needed; add its index")
        return outputs[0]

    def target(self, name: str) -> Step:
        """A feed replaces a node's output but not its effects, so only a placeholder need not run once it is fed."""
        has_nothing_to_run = name not in self._nodes or self._nodes[name].op in PLACEHOLDERS
        return self._given[name, 0] if has_nothing_to_run and (name, 0) in self._given else self._step(name)

    def _step(self, name: str) -> Step:
        if name not in self._steps:
            if name not in self._nodes:
                raise OpValueError(f"the node {name!r} is used, but the graph does not define it")
            node = self._nodes[name]
            self._steps[name] = Step(name, node.op, node.attr)
            self._unlinked.append(self._steps[name])
        return self._steps[name]

    def steps(self) -> list[Step]:
        """Return the steps named so far and all that they need, in the file's order as far as that can be kept."""
        while self._unlinked:
            step = self._unlinked.pop()
            for text in self._nodes[step.name].input:
                if text.startswith("^"):
                    step.control.append(self.target(text[1:]))
                else:
                    step.inputs += self.outputs(text)
        return sort_topologically([self._steps[name] for name in self._nodes if name in self._steps])


def sort_topologically(steps: list[Step]) -> list[Step]:
    """Put each step after those that it needs. Only a loop's edge from NextIteration to Merge may lead back."""
    waiting, entered = set(steps), set()
    ordered = []
    pending = steps[::-1]
    while pending:
        step = pending[-1]
        if step in waiting:
            needs = [each for each in step.earlier if each in waiting]
            if step.op in MERGES:
                needs = [each for each in needs if each.op not in NEXT_ITERATIONS]
            if needs:
                entered.add(step)
                if not entered.isdisjoint(needs):
                    raise OpValueError(f"the graph has a cycle through the node {step.name!r}")
                pending += needs[::-1]
                continue
            waiting.remove(step)
            ordered.append(step)
        pending.pop()
    return ordered


def needed_by(roots: Iterable[Step], steps: list[Step], known: Container[Step] = ()) -> list[Step]:
    """Return those of the sorted `steps` that must run for `roots`, without looking past the `known` ones."""
    needed = set(roots)
    found = []
    for step in reversed(steps):
        if step in needed and step not in known:
            needed.update(step.earlier)
            found.append(step)
    return found[::-1]


def origin(output: Output) -> Output:
    """The output that `output` is a copy of."""
    while output[0].op in IDENTITIES and output[0].inputs:
        output = output[0].inputs[0]
    return output
