"""The rules of the ops in `opdefs/random/`, a module for each family."""
