"""What the kernels of several families of ops have in common."""
