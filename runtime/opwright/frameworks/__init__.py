"""Running ops on PyTorch's and JAX's arrays. Each framework has one adapter, which knows ops only by their records."""
