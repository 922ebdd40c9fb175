"""Writing a schedule as LLVM text, and compiling that."""
