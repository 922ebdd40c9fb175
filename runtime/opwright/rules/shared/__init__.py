"""What the rules of several families of ops have in common."""
