"""Turning TensorFlow's op lists into definitions."""
