"""Hand-written gradients, batching rules and decompositions. They are written in ops, so they can be traced in turn."""
