"""Starts, limits and ends a submission's processes. This code runs in the judge."""
