"""The rules of the ops in `opdefs/math/`, a module for each family."""
