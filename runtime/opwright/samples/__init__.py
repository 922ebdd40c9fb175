"""The `samples` of the standard ops whose arguments cannot be drawn: handles, functions and paths."""
