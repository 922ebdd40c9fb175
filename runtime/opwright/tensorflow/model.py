"""A loaded model. Each set of fetches and feeds is converted and compiled when it is first run."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from opwright.backends.numpy.compiler import compile_function
from opwright.backends.selection import BackendName, load_compiler
from opwright.core.dtypes import STRING, Array
from opwright.core.errors import (
    KERNEL_ERRORS,
    OpError,
    OpFileError,
    OpValueError,
    in_context,
)
from opwright.core.inference import Spec
from opwright.core.tracers import Handle
from opwright.dispatch.conversion import as_operand, is_literal
from opwright.formats import messages
from opwright.graph import passes, running
from opwright.graph.ir import Function, Tensor, set_compiler
from opwright.graph.named_graph import PlanCache, Plans, split_name, unknown_name
from opwright.kernels.io.confinement import grant_paths, is_inside
from opwright.kernels.resource_variable.lifecycle import VariableHandle
from opwright.tensorflow.converting.attrs import declared_dtype, length_of, read_attr
from opwright.tensorflow.converting.confinement import Confinement
from opwright.tensorflow.converting.constructs import WITHOUT_OUTPUTS
from opwright.tensorflow.converting.conversion import Converter
from opwright.tensorflow.converting.library import Library, refuse_missing
from opwright.tensorflow.converting.regions import Region, unknown
from opwright.tensorflow.converting.resources import Resources
from opwright.tensorflow.converting.saved_gradients import SavedGradients
from opwright.tensorflow.converting.steps import (
    PLACEHOLDERS,
    Given,
    Linker,
    Output,
    Step,
    by_name,
    every_node,
    locate_tensor,
)
from opwright.tensorflow.converting.variable_shapes import assumes_old_shape, forget_changeable_shapes
from opwright.tensorflow.files import ModelFile, find_checkpoint, read_model
from opwright.tensorflow.initialising import INITIALISER, initialise, restore
from opwright.tensorflow.signatures import Signature, Signatures
from opwright_ops import raw

if TYPE_CHECKING:
    from opwright.formats.checkpoint_reading import CheckpointReader

_INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
_FIRST_VERSION_WITH_SCALAR_PLACEHOLDERS = 22


def load(
    path: str | os.PathLike[str],
    libraries: Iterable[ModuleType] = (),
    tags: Iterable[str] | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    custom_gradients: bool = True,
    backend: BackendName = "numpy",
) -> Model:
    """Load a TensorFlow model, to run, inspect or differentiate it without TensorFlow.

    No code from the model is run, and the model can read only its own folder and the paths that it is fed.

    Args:
        path: A binary or text GraphDef, a MetaGraph with its checkpoint, a SavedModel's folder, or the `model.json` of
            a TensorFlow.js graph model.
        libraries: Generated packages that supply the model's custom ops.
        tags: Picks one of a SavedModel's graphs, by default the one for serving.
        checkpoint: The prefix to restore variables from, by default the model's own.
        custom_gradients: Whether to use the gradients that the model gives its nodes. If not, derivatives are those of
            the ops that run.
        backend: `"native"` compiles the model to machine code, which takes longer at first and runs faster.

    Returns:
        The model, with its variables restored and its tables filled. An unsupported op is an error only for a fetch
            that needs it.
    """
    file = read_model(path, tags)
    with prefix_errors(f"cannot load {file.path}"):
        model = Model(file, libraries, custom_gradients, backend)
        model.initialise(checkpoint)
    return model


@contextlib.contextmanager
def prefix_errors(context: str) -> Iterator[None]:
    """Within the block, turn any fault in a model's file into an `OpError` that starts with `context`."""
    try:
        yield
    except KERNEL_ERRORS as error:
        raise in_context(error, context) from None
    except DecodeError as error:
        raise OpFileError(f"{context}: {error}") from None


class _Part(NamedTuple):
    """The steps for some fetches."""

    steps: list[Step]
    fetched: list[Output | Step]
    fed: list[Given]
    assets: dict[Output, Array]


class Model:
    """A model that `load` has read. It can be pickled, and called from several threads at once.

    Attributes:
        signatures: A SavedModel's signatures by name. Each is called with arrays by keyword, and returns a dict.
        graph_def: The file's GraphDef message, unconverted.
        nodes: The messages of its nodes, by name.
        path: The file that was read.
    """

    def __init__(
        self,
        file: ModelFile,
        libraries: Iterable[ModuleType] = (),
        custom_gradients: bool = True,
        backend: BackendName = "numpy",
    ) -> None:
        self._backend, self._program_type = backend, load_compiler(backend, "model_compiler").ModelProgram
        self.path, self.graph_def, self._file = file.path, file.graph_def, file
        self.nodes: dict[str, Any] = by_name(file.graph_def.node)
        self._libraries, self._custom_gradients = list(libraries), custom_gradients
        gradients = SavedGradients(file.graph_def.library, file.meta_graph.object_graph_def)
        library = functools.partial(Library, file.graph_def.library.function, self._libraries, gradients)
        self.library = library(for_gradients=False)
        self.signatures = Signatures(
            (name, Signature(name, definition, self.run))
            for name, definition in sorted(file.meta_graph.signature_def.items())
            if not name.startswith("__saved_model_")
        )
        # A download cache keeps every file of a model as a link into one other folder.
        self._folders = {file.path.parent.resolve(), file.path.resolve().parent}
        self._assets = self._find_assets()
        self._converter = Converter(self.library, Resources(self.nodes), Confinement(self._folders))
        # Custom gradients add nodes to convert and compile, so only a call that is traced gets them.
        self._for_traces = self._converter.twin(library(for_gradients=True)) if custom_gradients else self._converter
        self._reshape_count = VariableHandle.reshape_count
        self._lock = self._converter.lock
        self._plans = PlanCache(self._lock)

    def __repr__(self) -> str:
        return f"<Model {str(self.path)!r}: {len(self.nodes)} nodes, signatures {list(self.signatures)}>"

    def __getstate__(self) -> tuple[Any, ...]:
        """Pickle the graph with the present values of variables and tables, so that the receiver needs no file."""
        file, resources = self._file, self._converter.resources
        has_meta_graph = file.meta_graph.HasField("graph_def")
        encoded = (file.meta_graph if has_meta_graph else file.graph_def).SerializeToString()
        packages = [package.__name__ for package in self._libraries]
        with self._lock:
            state: tuple[Any, ...] = dict(resources.made), dict(resources.lacking), dict(resources.restored)
        state += self._custom_gradients, self._backend
        return file.path.absolute(), file.is_saved_model, has_meta_graph, encoded, packages, state

    def __setstate__(self, pickled: tuple[Any, ...]) -> None:
        path, is_saved_model, has_meta_graph, encoded, packages, state = pickled
        meta_graph = messages.MetaGraphDef.FromString(encoded if has_meta_graph else b"")
        graph_def = meta_graph.graph_def if has_meta_graph else messages.GraphDef.FromString(encoded)
        made, lacking, restored, *options = state
        file = ModelFile(path, graph_def, meta_graph, is_saved_model)
        Model.__init__(self, file, map(importlib.import_module, packages), *options)
        resources = self._converter.resources
        resources.made, resources.lacking, resources.restored = made, lacking, restored

    def run(self, fetches: str | Sequence[str], feeds: Mapping[str, Any] | None = None) -> Any:
        """Compute tensors by name, running only the nodes that they need.

        The first call with each set of names converts and compiles that part of the graph.

        Args:
            fetches: A name such as `node` or `node:1`, or a sequence of names. `^node`, or the name of a node without
                outputs, runs that node for its effect.
            feeds: A value for each placeholder that is needed, by name. Any other tensor outside a loop may be fed too.

        Returns:
            An array for each tensor and `None` for each node: in a list if `fetches` is a sequence.
        """
        if isinstance(fetches, str):
            return self.run([fetches], feeds)[0]
        feeds = feeds or {}
        plans = self._get_plans(self._converter, fetches, feeds)
        values = plans.convert_feeds(feeds.values())
        if self._converter.has_met_custom_gradient and running.is_traced(plans.general, values):
            plans = self._get_plans(self._for_traces, fetches, feeds)
        if self._converter.confinement.is_used:
            with self.granting(values):
                return plans.run(values)
        return plans.run(values)

    @staticmethod
    def granting(feeds: Iterable[Any]) -> contextlib.AbstractContextManager[None]:
        """Return a context in which a model may open the paths among these feeds."""
        texts = (value for value in feeds if type(value) is np.ndarray and value.dtype == STRING)
        return grant_paths(text for value in texts for text in value.ravel().tolist())

    def function(self, fetches: Sequence[str], feeds: Mapping[str, Any] | Iterable[str] = ()) -> Function:
        """Return the graph function from `feeds` to the tensors among `fetches`, with its shapes inferred.

        Args:
            fetches: The names of the results.
            feeds: The names of the parameters. If it maps them to arrays, the function is for arrays of those shapes.

        Returns:
            A new `Function`, which passes may change. The variables and tables that it uses are its `captured` values.
        """
        examples = feeds if isinstance(feeds, Mapping) else dict.fromkeys(feeds)
        with self._lock:
            plans = self._convert(self._for_traces, fetches, examples)
        is_shaped = all(value is not None for value in examples.values())
        function = (plans.function_for(plans.convert_feeds(examples.values())) if is_shaped else plans.general).copy()
        function.compiler = compile_function  # The caller may change it, so it gets no passes for models.
        passes.infer_shapes(function)
        return function

    def unsupported_ops(self, fetches: Sequence[str] | None = None, feeds: Iterable[str] = ()) -> list[str]:
        """Return the names of the ops that are missing for these fetches, or by default for any node at all."""
        with self._lock:
            if fetches is not None:
                return sorted(self.library.needs(self._select_part(fetches, feeds).steps).missing)
            return sorted({node.op for node in every_node(self.graph_def) if not self.library.is_supported(node.op)})

    def spec(self, name: str) -> Spec | None:
        """Return a tensor's dtype, with its shape if it is a placeholder; or `None` if its own node does not say."""
        node_name, index = self._locate(name)
        node = self.nodes[node_name]
        with prefix_errors(f"there is no tensor {name!r}" if index else f"{node.op} {node_name!r}"):
            if node.op in PLACEHOLDERS or node.op in ("PlaceholderWithDefault", "Variable", "VariableV2"):
                if index:
                    raise ValueError(f"{node_name!r} has one output")
                shape = read_attr(node.attr, "shape", "shape", None)
                is_old = self.graph_def.versions.producer < _FIRST_VERSION_WITH_SCALAR_PLACEHOLDERS
                is_unsure = is_old and node.op in ("Placeholder", "Variable") and shape == ()
                return Spec(read_attr(node.attr, "dtype", "dtype"), None if is_unsure else shape)
            op = self.library.op(node.op)
            if op is None and self.library.is_supported(node.op) and "T" in node.attr and not index:
                return unknown(read_attr(node.attr, "T", "dtype"))
            dtype = declared_dtype(None if self.library.is_on_reference(node.op) else op, node.attr, index)
        return None if dtype is None else unknown(dtype)

    @property
    def variables(self) -> dict[str, VariableHandle]:
        """The handle of each variable, by its node's name."""
        return {name: handle for name, handle in self.resources.items() if isinstance(handle, VariableHandle)}

    @property
    def resources(self) -> dict[str, Handle]:
        """The handle of each variable and table, by its node's name."""
        handles = {}
        with self._lock:
            for step in (Step(n.name, n.op, n.attr) for n in self.nodes.values() if self.library.makes_resource(n.op)):
                with prefix_errors(str(step)):
                    handles[step.name] = self._converter.resources.of(step, self.library.op(step.op)).handle
        return handles

    def collection(self, key: str) -> list[str]:
        """Return the names of the nodes in one of a MetaGraph's collections, or none if it lacks that one."""
        collections = self._file.meta_graph.collection_def
        return [split_name(name)[0] for name in collections[key].node_list.value] if key in collections else []

    def needed_nodes(self, fetches: Sequence[str], feeds: Iterable[str] = ()) -> list[str]:
        """Return the names of the nodes that these fetches need, in an order in which they can run."""
        return [step.name for step in self._select_part(fetches, feeds).steps]

    def needed_feeds(self, fetches: Sequence[str]) -> list[str]:
        """Return the names of the placeholders that these fetches need."""
        return [name for name in self.needed_nodes(fetches) if self.nodes[name].op in PLACEHOLDERS]

    def _locate(self, name: str) -> tuple[str, int]:
        node, index = locate_tensor(name)
        if node not in self.nodes:
            raise unknown_name(node, self.nodes)
        return node, index

    def is_target(self, fetch: str) -> bool:
        """Whether this fetch runs a node without giving a tensor."""
        name: str = self.nodes[self._locate(fetch)[0]].op
        if fetch.startswith("^") or split_name(fetch)[1] is not None:
            return fetch.startswith("^")
        if name in self.library.functions:
            return not self.library.functions[name].signature.output_arg
        op = self.library.op(name)
        if op is None or self.library.is_on_reference(name):
            return name in WITHOUT_OUTPUTS
        return not any(length_of(output, self.nodes[fetch].attr) for output in op.outputs)

    def _select_part(self, fetches: Sequence[str], feeds: Iterable[str]) -> _Part:
        places = list(map(self._locate, feeds))
        fed = {place: Given(place[0]) for place in places}
        if len(fed) < len(places):
            raise OpValueError("a tensor is fed twice, under two names")
        assets = {place: Given(place[0]) for place in self._assets}
        linker = Linker(self.nodes, assets | fed)
        fetched = [linker.target(split_name(f)[0]) if self.is_target(f) else linker.output(f) for f in fetches]
        paths: dict[Output, Array] = {(given, 0): self._assets[place] for place, given in assets.items()}
        return _Part(linker.steps(), fetched, list(fed.values()), paths)

    def _get_plans(self, converter: Converter, fetches: Sequence[str], feeds: Mapping[str, Any]) -> Plans:
        if self._reshape_count != VariableHandle.reshape_count:
            self._drop_stale_plans()
        key = (converter, tuple(fetches), tuple(feeds))
        return self._plans.get(key) or self._plans.add(key, lambda: self._convert(converter, fetches, feeds))

    def _drop_stale_plans(self) -> None:
        with self._lock:
            count = VariableHandle.reshape_count
            for key in [key for key, plans in self._plans.items() if assumes_old_shape(plans.general)]:
                del self._plans[key]
            self._reshape_count = count

    def _convert(self, converter: Converter, fetches: Sequence[str], feeds: Mapping[str, Any]) -> Plans:
        with prefix_errors(str(self.path)):
            part, region = self._select_part(fetches, feeds), Region("graph")
            refuse_missing(converter.library.needs(part.steps).missing)
            if unfed := sorted(step.name for step in part.steps if step.op in PLACEHOLDERS):
                raise OpValueError(f"these placeholders have to be fed: {', '.join(map(repr, unfed))}")
            region.captures_resources = True
            region.values.update(part.assets.items())
            for given, (name, example) in zip(part.fed, feeds.items(), strict=True):
                spec = self.spec(name) or _spec_like(name, example)
                region.values[given, 0] = region.function.parameter(spec, given.name)
            results = [each for each in part.fetched if isinstance(each, tuple)]
            converter.convert(region, part.steps, results, [s for s in part.fetched if isinstance(s, Step)])
            function, lacking = region.function, converter.resources.lacking
            refuse_missing({op for handle in function.captured for op in lacking.get(handle, ())})
            function.outputs = [_name_result(region, *pair) for pair in zip(function.outputs, results, strict=True)]
            forget_changeable_shapes(function)
        set_compiler([function], compile_function)
        fed, are_tensors = function.inputs[: len(feeds)], [isinstance(each, tuple) for each in part.fetched]
        return Plans(function, fed, are_tensors, self._program_type, self._program_type.shapes_specialised)

    def initialise(self, checkpoint: str | os.PathLike[str] | None = None) -> None:
        """Restore the variables, then run the initialisers of tables and local variables."""
        with contextlib.ExitStack() as locks:
            self._initialise(checkpoint, locks)

    def _initialise(self, checkpoint: str | os.PathLike[str] | None, locks: contextlib.ExitStack) -> None:
        meta_graph = self._file.meta_graph
        prefix = find_checkpoint(self._file, checkpoint)

        def reader() -> CheckpointReader:
            from opwright.formats.checkpoint_files import CheckpointFiles
            from opwright.formats.checkpoint_reading import CheckpointReader

            files, stem = CheckpointFiles(prefix), os.path.basename(prefix)
            for file in files.directory.iterdir() if checkpoint is None and files.directory.is_dir() else ():
                if file.name.startswith(f"{stem}.") and not is_inside(file, self._folders):
                    raise OpFileError(f"{file} links outside the model's folder; pass `checkpoint=` to allow that")
            locks.enter_context(files.locked())  # A training process may be saving there.
            return CheckpointReader(prefix)

        def run(names: Sequence[str]) -> None:
            part = self._select_part([f"^{split_name(name)[0]}" for name in names], ())
            initialise(self._converter, part.steps, part.assets, reader)

        if INITIALISER in self.nodes:
            run([INITIALISER])
        restorer = meta_graph.saver_def.restore_op_name
        if restorer and (checkpoint is not None or self._file.is_saved_model or Path(f"{prefix}.index").exists()):
            run([restorer])
        elif restorer:
            for variable in self.variables.values():
                variable.label += f" (there is no checkpoint {prefix}.index; pass `checkpoint=`)"
        elif checkpoint is not None:
            stored = reader()
            for name, variable in self.variables.items():
                if name in stored:
                    restore(variable, stored.read(name))
        if _INIT_SIGNATURE in meta_graph.signature_def:
            run([info.name for info in meta_graph.signature_def[_INIT_SIGNATURE].outputs.values()])
        elif found := [name for name in _INIT_COLLECTIONS if name in meta_graph.collection_def]:
            run(self.collection(found[0]))
        else:
            for name in self.collection("table_initializer"):
                # These are not part of loading, and often name a file of the machine that trained the model.
                with contextlib.suppress(OpError):
                    run([name])

    def _find_assets(self) -> dict[tuple[str, int], Array]:
        """Return the path of each asset file of a SavedModel, by the tensor that stands for it."""
        meta_graph = self._file.meta_graph
        assets = list(meta_graph.asset_file_def)
        if not assets and "saved_model_assets" in meta_graph.collection_def:
            packed = meta_graph.collection_def["saved_model_assets"].any_list.value
            assets = [
                messages.AssetFileDef.FromString(each.value) if each.value else each.AssetFileDef for each in packed
            ]
        folder = self.path.parent.resolve() / "assets"
        return {locate_tensor(a.tensor_info.name): np.array(os.fsencode(folder / a.filename), STRING) for a in assets}


def _spec_like(name: str, example: Any) -> Spec:
    """Take the spec of an unsupported op's output from its first feed. Python numbers get TensorFlow's dtypes."""
    if example is None:
        raise OpValueError(f"the dtype of {name!r} is not known; give an array for it")
    dtype = as_operand(example).dtype
    return unknown(np.dtype(f"{dtype.kind}4") if is_literal(example) and dtype.kind in "fi" else dtype)


def _name_result(region: Region, tensor: Tensor, fetch: Output) -> Tensor:
    """Give a result the name that it was fetched by, which is lost if conversion dropped its `Identity` node."""
    step, index = fetch
    return tensor if index or tensor.node.name == step.name else region.emit(raw.Identity, tensor, name=step.name)[0]
