"""What, besides the assignment and the submission, can change a result."""

from pathlib import Path

from autograder.records import Source, digest
from autograder.sandbox.outside.kernels import find_kernel

PACKAGE = Path(__file__).parents[2]
GRADING_CODE = ("*.py", "checks/**/*.py", "judge/**/*.py", "sandbox/**/*.py", "wire/*.py")


def environment(source: Source) -> list[str]:
    """Return the grader's own code, and every library of the notebooks' kernels, with versions."""
    code = [path.read_bytes() for part in GRADING_CODE for path in sorted(PACKAGE.glob(part))]
    found = {f"autograder-code-{digest(code)[:12]}"}
    for kernel in {notebook.kernel for notebook in source.notebooks}:
        found.update(find_kernel(kernel).libraries())
    if any(cell.role == "check" for notebook in source.notebooks for cell in notebook.cells):
        from importlib.metadata import distributions

        for name in ("numpy", "pandas", "pytest", "scipy", "sympy"):  # those that are installed
            found.update(f"{name}-{it.version}" for it in distributions(name=name))
    return sorted(found)
