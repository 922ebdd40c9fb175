"""The formula language: its syntax, its built-ins and the one analysis that every emitter uses."""
