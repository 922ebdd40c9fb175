"""The native back end, which compiles primitives to machine code with LLVM. `stages.py` lists its stages in order."""
