"""Differentiation and batching: the transforms, their tracers, variables and the tape."""
