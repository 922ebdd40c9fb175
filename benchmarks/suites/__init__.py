"""One module per suite. Its docstring, a title and then the method, heads its table in the docs."""
