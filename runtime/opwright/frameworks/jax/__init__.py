"""Running ops on JAX's arrays."""

from opwright.frameworks.jax.adapter import JaxAdapter

ADAPTER = JaxAdapter()
