"""Hand-written gradient, batching and shape rules. They are written in ops, so they can be traced in turn."""
