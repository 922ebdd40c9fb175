"""A graph whose tensors are fetched and fed by name: what a `Scope` builds."""

from __future__ import annotations

import difflib
import threading
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from opwright.core import shapes
from opwright.core.dtypes import RESOURCE
from opwright.core.errors import KERNEL_ERRORS, OpTypeError, OpValueError, in_context
from opwright.core.inference import Spec
from opwright.core.op import Attrs, Inputs, Op
from opwright.core.tracers import closes_if_interrupted
from opwright.dispatch.attrs import check_attrs, with_defaults
from opwright.dispatch.calls import failure
from opwright.dispatch.conversion import as_operand, from_literal, is_literal
from opwright.dispatch.execution import run
from opwright.graph import running
from opwright.graph.ir import CONST, PLACEHOLDER, Compiler, Function, Node, Tensor, set_compiler, spec_of
from opwright.graph.specs import covers, join_specs
from opwright.graph.tracing import GraphBuilder, TracedFunction
from opwright.system.fork_safety import fork_safe_lock

Fetch: TypeAlias = str | Tensor | Node

_MAX_PLANS = 64
_MAX_SHAPES_SPECIALISED = 4


class NamedGraph(GraphBuilder):
    """The graph of a `Scope`. Any of its tensors can be fetched or fed, by name or as an object."""

    takes_feeds = True

    def __init__(self, compiler: Compiler) -> None:
        super().__init__()
        self._compiler = compiler
        self._by_name: dict[str, Node] = {}
        self.plans = PlanCache()
        self._resources: dict[Node, Any] = {}
        self.assumptions: list[tuple[set[Tensor], set[Node]]] = []
        """Pairs of constants and the gradient nodes that assume their values, which cannot run if those are fed."""

    @closes_if_interrupted
    def __exit__(self, *exception: object) -> None:
        try:
            super().__exit__(*exception)
        finally:
            self.active = True  # Unlike the tracers of a transform, its tensors stay usable after the block.

    def add(self, *arguments: Any, **keywords: Any) -> Node:
        node = super().add(*arguments, **keywords)
        self._by_name[node.name] = node
        return node

    def apply(self, op: Op, inputs: Inputs, attrs: Attrs, name: str | None, device: str | None) -> Any:
        if name and split_name(name) != (name, None):
            raise OpValueError(f"{name!r} cannot name a node, as it would be read as another node's output")
        return super().apply(op, inputs, attrs, name, device)

    def source(self, op: Op, attrs: Attrs, name: str | None = None) -> Any:
        """Add a node that has no inputs, which the op's own function would compute at once."""
        attrs = with_defaults(op, attrs)
        try:
            check_attrs(op, attrs, ())
        except KERNEL_ERRORS as error:
            raise failure(op, name, error) from None
        return self.apply(op, (), attrs, name, None)

    def node(self, key: Fetch) -> Node:
        """Return the node with this name, or the one that computes this tensor."""
        node = key.node if isinstance(key, Tensor) else key if isinstance(key, Node) else None
        name = node.name if node else split_name(key)[0]
        if name not in self._by_name:
            raise unknown_name(name, self._by_name)
        if node not in (None, self._by_name[name]):
            raise OpValueError(f"{key!r} belongs to another graph")
        return self._by_name[name]

    def __getitem__(self, key: Fetch) -> Tensor:
        """Return the tensor named `node:index`. A node's name alone means its first result."""
        node = self.node(key)
        index = key.index if isinstance(key, Tensor) else 0 if isinstance(key, Node) else split_name(key)[1] or 0
        if index >= len(node.results):
            raise OpValueError(f"there is no tensor {key!r}: {node.name!r} has {len(node.results)} outputs")
        return node.results[index]

    def _resolve_fetch(self, key: Fetch) -> Tensor | Node:
        is_target = isinstance(key, Node) or (
            isinstance(key, str) and (key.startswith("^") or not self.node(key).results)
        )
        return self.node(key) if is_target and split_name(getattr(key, "name", key))[1] is None else self[key]

    def run(self, fetches: Fetch | Sequence[Fetch], feeds: Mapping[Any, Any] | None = None) -> Any:
        """Compute `fetches`, running only the nodes that they need.

        Args:
            fetches: A tensor, a node or a name, or a sequence of those. A node, or the name of one without outputs, is
                run for its effect.
            feeds: A value for each placeholder that is needed, by tensor or by name. Any other tensor may be fed too.

        Returns:
            An array for each tensor and `None` for each node: in a list if `fetches` is a sequence.
        """
        if isinstance(fetches, (str, Tensor, Node)):
            return self.run([fetches], feeds)[0]
        feeds = feeds or {}
        key = tuple([_hashable(k) for k in fetches]), tuple([_hashable(k) for k in feeds])
        plans = self.plans.get(key) or self.plans.add(key, lambda: self._make_plans(fetches, feeds))
        return plans.run(plans.convert_feeds(feeds.values()))

    def _make_plans(self, fetches: Sequence[Fetch], feeds: Iterable[Fetch]) -> Plans:
        fetched, fed = list(map(self._resolve_fetch, fetches)), [self[name] for name in feeds]
        if len(set(fed)) < len(fed):
            raise OpValueError("a tensor is fed twice, under two names")
        return Plans(self.extract(fetched, fed), fed, [isinstance(each, Tensor) for each in fetched], self._compiler)

    def needed_by(self, fetches: Sequence[Tensor | Node], fed: Collection[Tensor] = frozenset()) -> list[Node]:
        """Return the nodes that have to run for these fetches, in order."""
        needed: set[Node] = set()
        pending = [fetch.node if isinstance(fetch, Tensor) else fetch for fetch in fetches if fetch not in fed]
        while pending:
            node = pending.pop()
            if node not in needed and not (node.results and all(tensor in fed for tensor in node.results)):
                needed.add(node)
                pending += [*(tensor.node for tensor in node.operands if tensor not in fed), *node.control]
        return list(filter(needed.__contains__, self.nodes))

    def extract(
        self, fetches: Sequence[Tensor | Node], feeds: Sequence[Tensor] = (), name: str = "graph"
    ) -> TracedFunction:
        """Return the part of the graph that computes `fetches` from `feeds`, as a function that passes can change."""
        fed = set(feeds)
        needed = self.needed_by(fetches, fed)
        if unfed := sorted(node.name for node in needed if node.op is PLACEHOLDER):
            raise OpValueError(f"these placeholders have to be fed: {', '.join(map(repr, unfed))}")
        for constants, nodes in self.assumptions:
            if (stale := constants & fed) and not nodes.isdisjoint(needed):
                raise OpValueError(f"{stale.pop().name!r} cannot be fed: a gradient was built for its constant value")
        with TracedFunction(name) as function:
            given = {t: function.parameter(Spec(t.dtype, t.shape, contents=t.contents), t.node.name) for t in feeds}
            tensors = dict(given)
            for node in needed:
                if node.makes_resource:
                    tensors[node.results[0]] = function.tensor(self.resource(node))
                else:
                    function.adopt(node, tensors)
                    tensors.update((tensor, given[tensor]) for tensor in node.results if tensor in given)
            function.outputs = [tensors[fetch] for fetch in fetches if isinstance(fetch, Tensor)]
        set_compiler([function], self._compiler)
        return function

    def resource(self, node: Node) -> Any:
        """Return the variable or table that a node creates. It is created once, and all runs share it."""
        if node not in self._resources:
            self._resources[node] = node.attrs["value"] if node.op is CONST else run(node.op, (), node.attrs)
        return self._resources[node]


class Plans:
    """The compiled functions for one set of fetches and feeds.

    The first few shapes of the feeds each get a specialised function. After that, one serves all that have been seen.
    """

    def __init__(
        self,
        general: Function,
        fed: list[Tensor],
        are_tensors: list[bool],
        compiler: Compiler,
        shapes_specialised: int = _MAX_SHAPES_SPECIALISED,
    ) -> None:
        self._compiler, self._shapes_specialised = compiler, shapes_specialised
        self.general, self._fed = general, [(tensor.spec, tensor.name) for tensor in fed]
        self._are_tensors = are_tensors
        self._by_shapes: dict[Any, Function] = {}
        self._widest: Function | None = None
        self._lock = fork_safe_lock()

    def convert_feeds(self, feeds: Iterable[Any]) -> list[Any]:
        return [as_feed(value, spec, name) for value, (spec, name) in zip(feeds, self._fed, strict=True)]

    def run(self, values: list[Any]) -> list[Any]:
        """Return an array for each fetch that is a tensor, and `None` for each other."""
        function = self.function_for(values)
        results = running.run(function, values + function.captured)
        if len(results) == len(self._are_tensors):
            return results
        remaining = iter(results)
        return [next(remaining) if is_tensor else None for is_tensor in self._are_tensors]

    def function_for(self, values: list[Any]) -> Function:
        key = tuple([value.shape for value in values])
        function = self._by_shapes.get(key)
        if function is not None:
            return function
        specs = [Spec(value.dtype, value.shape) for value in values]
        with self._lock:
            if len(self._by_shapes) < self._shapes_specialised:
                return self._by_shapes.setdefault(key, self._specialise(specs))
            known = [tensor.spec for tensor in (self._widest or next(iter(self._by_shapes.values()))).inputs]
            if self._widest is None or not all(map(covers, known, specs)):
                self._widest = self._specialise(list(map(join_specs, known, specs)))
            return self._widest

    def _specialise(self, specs: list[Spec]) -> Function:
        function = self.general.copy()
        function.compiler = self._compiler
        for tensor, spec in zip(function.inputs, specs, strict=False):
            tensor.spec = spec
        return function


class PlanCache(dict[Hashable, Plans]):
    """The plans for the latest sets of fetches and feeds. Reading needs no lock, and a pickle of it is empty."""

    def __init__(self, lock: threading.RLock | None = None) -> None:
        self._lock = lock or fork_safe_lock()

    def add(self, key: Hashable, make: Callable[[], Plans]) -> Plans:
        """Make the plans for `key` and return them, unless another thread has just done so."""
        with self._lock:
            plans = self[key] = self.get(key) or make()
            while len(self) > _MAX_PLANS:
                del self[next(iter(self))]
        return plans

    def __reduce__(self) -> tuple[Any, ...]:
        return PlanCache, ()


def _hashable(key: Any) -> Any:
    return id(key) if isinstance(key, Tensor) else key  # Comparing tensors with `==` would add a node.


def split_name(name: Any) -> tuple[str, int | None]:
    """Split `^node`, `node` or `node:index` into the node's name and the index, which is `None` if not given."""
    if not isinstance(name, str):
        raise OpTypeError(f"expected a tensor or its name, got {type(name).__name__}")
    node, _, index = name.removeprefix("^").rpartition(":")
    return (node, int(index)) if node and index.isdecimal() else (name.removeprefix("^"), None)


def unknown_name(name: str, known: Iterable[str]) -> OpValueError:
    nearest = ", ".join(map(repr, difflib.get_close_matches(name, known, cutoff=0.4)))
    return OpValueError(f"the graph has no node {name!r}{f'; the nearest names are {nearest}' if nearest else ''}")


def as_feed(value: Any, spec: Spec, name: str) -> Any:
    """Convert a value that is fed for the tensor `name`, and check it against that tensor's spec."""
    try:
        value = from_literal(value, spec.dtype) if is_literal(value) else as_operand(value, spec.dtype == RESOURCE)
    except (TypeError, ValueError, OverflowError) as error:
        raise in_context(error, f"the feed for {name!r}") from None
    if value.dtype != spec.dtype or not shapes.compatible(value.shape, spec.shape):
        error_type = OpValueError if value.dtype == spec.dtype else OpTypeError
        raise error_type(f"{name!r} takes {spec}, but was fed {spec_of(value)}{_suggest_feed(value, spec)}")
    return value


def _suggest_feed(value: Any, spec: Spec) -> str:
    """Say how to mend the two usual mistakes in a feed: floats of another width, and one example for a batch."""
    steps = []
    if value.dtype != spec.dtype and value.dtype.kind == spec.dtype.kind == "f":
        steps.append(f"convert it with `.astype({spec.dtype.name!r})`")
    if not shapes.compatible(value.shape, spec.shape) and shapes.compatible((1, *value.shape), spec.shape):
        steps.append("give it a leading batch axis")
    return f"; {' and '.join(steps)}" if steps else ""
