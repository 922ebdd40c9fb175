"""Opwright's generator: definitions in YAML, read into a checked model, spelt by views, laid out by templates."""
