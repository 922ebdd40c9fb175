"""The kernels of the ops in `opdefs/resource_variable/`, a module for each family."""
