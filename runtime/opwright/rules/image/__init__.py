"""The rules of the ops in `opdefs/image/`, a module for each family."""
