"""The passes that only loaded models go through. Some of them change rounding."""

from opwright.graph.passes.models.constant_broadcasts import spread_constants
from opwright.graph.passes.models.gate_merging import merge_gates
from opwright.graph.passes.models.item_shapes import infer_item_shapes
from opwright.graph.passes.models.layer_fusion import fuse_layers
from opwright.graph.passes.models.padding_folding import absorb_borders
from opwright.graph.passes.models.scale_folding import fold_scales, weighted_product
from opwright.graph.passes.models.transposes import sink_transposes
from opwright.graph.passes.models.variable_freezing import freeze_variables

__all__ = [
    "absorb_borders",
    "fold_scales",
    "freeze_variables",
    "fuse_layers",
    "infer_item_shapes",
    "merge_gates",
    "sink_transposes",
    "spread_constants",
    "weighted_product",
]
