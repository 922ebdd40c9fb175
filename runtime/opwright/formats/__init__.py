"""TensorFlow's protobuf messages and checkpoint files."""
