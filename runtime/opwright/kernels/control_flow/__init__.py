"""The kernels of the ops in `opdefs/control_flow/`, a module for each family."""
