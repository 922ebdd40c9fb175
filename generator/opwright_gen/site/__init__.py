"""The reference site that `opwright docs` builds."""
