"""The front ends that pair a graph with a back end: `jit`, with the cache of its traces, and `Scope`."""
