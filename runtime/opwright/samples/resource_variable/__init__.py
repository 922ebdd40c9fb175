"""Sample calls of the ops in `opdefs/resource_variable`."""
