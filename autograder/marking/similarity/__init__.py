"""Finds work that is more alike than chance explains. `search.py` is the way in."""
