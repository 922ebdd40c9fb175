"""Sample calls of the ops in `opdefs/sparse`."""
