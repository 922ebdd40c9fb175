"""Image files, to and from arrays of pixels. The libraries of the `image` extra are imported on first use."""
