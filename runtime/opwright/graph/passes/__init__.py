"""Graph passes. Each changes a function and its callees in place; `function.copy()` keeps the original."""

from opwright.graph.partial_values import infers_sizes
from opwright.graph.passes.channels import broadcast_channels, elementwise_form
from opwright.graph.passes.cloning import clone_functions
from opwright.graph.passes.common_subexpressions import merge_duplicates
from opwright.graph.passes.constant_folding import fold_constants
from opwright.graph.passes.dead_code import remove_dead_code
from opwright.graph.passes.fusion import fuse_pointwise
from opwright.graph.passes.grouping import by_device, by_library, group
from opwright.graph.passes.hoisting import hoist_invariants
from opwright.graph.passes.inlining import inline_calls
from opwright.graph.passes.lowering import lower
from opwright.graph.passes.rewriting import rewrite
from opwright.graph.passes.shape_inference import infer_shapes
from opwright.graph.passes.signature_pruning import prune_signatures
from opwright.graph.passes.simplifying import forget_gradients, simplifies, simplify

__all__ = [
    "broadcast_channels",
    "by_device",
    "by_library",
    "clone_functions",
    "elementwise_form",
    "fold_constants",
    "forget_gradients",
    "fuse_pointwise",
    "group",
    "hoist_invariants",
    "infer_shapes",
    "infers_sizes",
    "inline_calls",
    "lower",
    "merge_duplicates",
    "prune_signatures",
    "remove_dead_code",
    "rewrite",
    "simplifies",
    "simplify",
]
