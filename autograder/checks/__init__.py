"""What a `%%check` cell is made of. The same code runs in a judge and in a student's kernel.

A release carries this package as one generated file, so it may import only the standard library,
numpy, SciPy, scikit-learn, matplotlib and pytest, and must run on Python 3.10.
"""
