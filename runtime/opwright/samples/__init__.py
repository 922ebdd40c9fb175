"""The `samples` of the standard ops whose arguments cannot be drawn, in files that mirror `opdefs/`."""
