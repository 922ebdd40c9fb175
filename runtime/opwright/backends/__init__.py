"""What a graph is lowered to, in order to run."""
