"""Sharing a large call among threads, or among Dask's workers."""
