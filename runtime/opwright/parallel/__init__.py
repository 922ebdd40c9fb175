"""Sharing the work of one large call among threads."""
