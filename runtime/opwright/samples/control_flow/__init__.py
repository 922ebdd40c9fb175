"""Sample calls of the ops in `opdefs/control_flow`."""
