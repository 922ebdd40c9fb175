"""The rules of the ops in `opdefs/sparse/`, a module for each family."""
