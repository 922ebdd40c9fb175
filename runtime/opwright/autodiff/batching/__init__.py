"""`vmap`, and what it needs for ops on tensor lists and on shared state."""
