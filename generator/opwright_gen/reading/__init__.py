"""From files to the model. Every fault is collected with its position, and reading goes on."""
