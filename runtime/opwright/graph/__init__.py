"""The one graph representation behind `jit`, `Scope` and loaded models, with its control flow and passes."""
