"""Which results of a graph function depend on which of its parameters, through nested branches and loops.

A transform of a loop has to know this before it starts. Finding it out by transforming the body until nothing
changes would repeat that search in each inner loop, which takes time exponential in the depth.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import compress

from opwright.graph.control_forms import LOOPS, Control
from opwright.graph.ir import Function, Node, Tensor


class Dependence:
    """Follows a property, such as having a derivative, from marked parameters to the results that inherit it.

    Args:
        marked_results: Given a node that is not control flow and the tensors marked so far, its marked results.
        follows_predicates: Whether a marked predicate marks all the results of its branch or loop.
    """

    def __init__(
        self, marked_results: Callable[[Node, set[Tensor]], Iterable[Tensor]], follows_predicates: bool
    ) -> None:
        self._marked_results, self._follows_predicates = marked_results, follows_predicates
        self._known: dict[tuple[Function, tuple[bool, ...]], list[bool]] = {}

    def of_function(self, function: Function, parameters: Sequence[bool]) -> list[bool]:
        """Return a flag for each result that says whether it is marked, given such flags for the parameters."""
        key = function, tuple(parameters)
        if key not in self._known:
            marked = set(compress(function.inputs, parameters))
            for node in function.nodes:
                if not marked.isdisjoint(node.operands):
                    marked.update(self._of_node(node, marked))
            self._known[key] = [tensor in marked for tensor in function.outputs]
        return self._known[key]

    def of_call(self, call: Control, arguments: Sequence[bool]) -> list[bool]:
        """As `of_function`, for a control-flow call, ignoring its predicate. A loop's flags hold at every step."""
        if call.family is not LOOPS:
            return list(map(any, zip(*(self.of_function(f, arguments) for f in call.functions), strict=True)))
        state = list(arguments)
        while (spread := list(map(max, state, self.of_function(call.functions[1], state)))) != state:
            state = spread
        return state

    def _of_node(self, node: Node, marked: set[Tensor]) -> Iterable[Tensor]:
        call = Control.at(node)
        if call is None:
            return self._marked_results(node, marked)
        results = self.of_call(call, [tensor in marked for tensor in call.arguments])
        if self._follows_predicates:
            is_loop = call.family is LOOPS
            if any(self.of_function(call.functions[0], results)) if is_loop else call.selector in marked:
                return node.results
        return compress(node.results, results)
