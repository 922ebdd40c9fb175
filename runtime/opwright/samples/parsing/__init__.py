"""Sample calls of the ops in `opdefs/parsing`."""
