"""Passes. Each changes a function, and those that it calls, in place; `function.copy()` keeps the original."""

from opwright.graph.passes.borders import absorb_borders
from opwright.graph.passes.channels import broadcast_channels
from opwright.graph.passes.cloning import clone_functions
from opwright.graph.passes.dead_code import remove_dead_code
from opwright.graph.passes.duplicates import merge_duplicates
from opwright.graph.passes.folding import fold_constants
from opwright.graph.passes.fusion import fuse_pointwise
from opwright.graph.passes.grouping import by_device, by_library, group
from opwright.graph.passes.hoisting import hoist_invariants
from opwright.graph.passes.inlining import inline_calls
from opwright.graph.passes.layers import fuse_layers
from opwright.graph.passes.lists import infer_item_shapes
from opwright.graph.passes.lowering import lower
from opwright.graph.passes.rewriting import rewrite
from opwright.graph.passes.scales import fold_scales
from opwright.graph.passes.shapes import infer_shapes
from opwright.graph.passes.signatures import prune_signatures
from opwright.graph.passes.simplifying import forget_gradients, simplifies, simplify
from opwright.graph.passes.small_arrays import merge_gates, spread_constants
from opwright.graph.passes.transposes import sink_transposes
from opwright.graph.passes.weights import freeze_variables

__all__ = [
    "absorb_borders",
    "broadcast_channels",
    "by_device",
    "by_library",
    "clone_functions",
    "fold_constants",
    "fold_scales",
    "forget_gradients",
    "freeze_variables",
    "fuse_layers",
    "fuse_pointwise",
    "group",
    "hoist_invariants",
    "infer_item_shapes",
    "infer_shapes",
    "inline_calls",
    "lower",
    "merge_duplicates",
    "merge_gates",
    "prune_signatures",
    "remove_dead_code",
    "rewrite",
    "simplifies",
    "simplify",
    "sink_transposes",
    "spread_constants",
]
