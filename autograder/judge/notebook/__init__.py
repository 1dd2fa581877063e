"""Reads a submitted notebook, and puts its answers into the current source."""
