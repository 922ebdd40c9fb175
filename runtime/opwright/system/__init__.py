"""What any program needs of the interpreter and the operating system: imports, files, locks and interrupts."""
