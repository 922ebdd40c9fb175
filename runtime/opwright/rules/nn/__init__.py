"""The rules of the ops in `opdefs/nn/`, a module for each family."""
