"""Release, grade and return Jupyter notebooks.

Importing this package loads nothing else: the fork server and students' kernels import it too.
"""

from typing import Any


def load_ipython_extension(shell: Any) -> None:
    """Provide `%%check`. IPython calls this for `%load_ext autograder`."""
    from autograder.checks.notebook import install

    install(shell)
