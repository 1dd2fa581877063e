"""Turns a notebook's run into marks."""
