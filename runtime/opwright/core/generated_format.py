"""The version of the contract between generated code and `opwright.runtime`."""

# Raise it when code that an older generator wrote would no longer run correctly.
FORMAT = 1
