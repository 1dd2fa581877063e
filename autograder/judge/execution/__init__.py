"""Runs a notebook's cells, and the calls that tests make, within the limits."""
