"""Choosing the ops that a package holds, and bringing its files in line with what was generated."""
