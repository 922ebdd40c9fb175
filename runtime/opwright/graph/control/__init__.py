"""Branches, loops and calls, and how each transform treats them."""
