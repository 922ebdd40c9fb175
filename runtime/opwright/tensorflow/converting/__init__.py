"""From the nodes of a TensorFlow model to a graph function."""
