"""Writing graphs as GraphDefs that TensorFlow imports and runs."""
