"""Dtypes, shapes, errors, the Op record and dispatch: what every other layer stands on."""
