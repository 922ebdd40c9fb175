"""What the samples of several families share."""
