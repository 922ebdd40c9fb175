"""The version of the contract between generated code and `opwright.runtime`."""

# Raise it when generated code comes to need something that an older runtime lacks.
FORMAT = 3
# Raise it when code that an older generator wrote would no longer run correctly.
OLDEST_FORMAT = 1
