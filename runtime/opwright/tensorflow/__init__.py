"""Loading and exporting TensorFlow models."""
