"""What a `%%check` cell is made of. The same code runs in a judge and in a student's kernel.

A release carries this package as one generated file, so it may import only the standard library,
numpy, SciPy and pytest, and must run on Python 3.10. Other libraries are imported only for a value
that the notebook made with them.
"""
