"""Starting an op library, as a new project or within one that exists."""
