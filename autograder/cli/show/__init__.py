"""Turns the records that operations return into lines of text."""
