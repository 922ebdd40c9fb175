"""How a call of an op runs: its arguments are converted and checked, and it goes to a trace or a kernel."""
