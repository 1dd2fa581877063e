"""Simulated classes with planted copies, for `similarity.py`."""
