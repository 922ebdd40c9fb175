"""The passes that only loaded models go through. Some of them change rounding."""

from opwright.graph.passes.models.borders import absorb_borders
from opwright.graph.passes.models.gates import merge_gates
from opwright.graph.passes.models.layers import fuse_layers
from opwright.graph.passes.models.lists import infer_item_shapes
from opwright.graph.passes.models.scales import fold_scales, weighted_product
from opwright.graph.passes.models.spreading import spread_constants
from opwright.graph.passes.models.transposes import sink_transposes
from opwright.graph.passes.models.weights import freeze_variables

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
