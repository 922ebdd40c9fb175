"""What describes ops and values without running anything: the Op record, dtypes, shapes, errors and tracers."""
