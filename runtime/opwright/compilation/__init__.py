"""`jit`, and the cache of its traces."""
