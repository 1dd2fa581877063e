"""The code that runs beside the student's, in the notebook's own Python environment.

It needs only the standard library, IPython and what `boot` brings along.
"""
