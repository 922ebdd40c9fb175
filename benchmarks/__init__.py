"""Opwright beside its peers. Each suite is a module with a `run()` that yields `Result`s."""
