"""How Python and Markdown spell the model. Templates see only these."""
