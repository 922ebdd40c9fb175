"""One graph representation and one compiler, for `jit`, hand-built graphs and loaded models."""
