"""What a release needs, worked out from its text alone, so that every machine finds the same."""

import ast
import functools
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from autograder.checks.needs import PYTHON, Package

CHECKS_USE = ("numpy", "pytest", "scipy")
# The oldest versions that the checks have been tried with.
OLDEST = {
    "ipywidgets": "7.7",
    "matplotlib": "3.8",
    "numpy": "1.26",
    "pandas": "2.1",
    "pytest": "8.3",
    "scikit-learn": "1.4",
    "scipy": "1.11",
    "sympy": "1.12",
}
# Modules that pip knows by another name.
DISTRIBUTIONS = {
    "Bio": "biopython",
    "Crypto": "pycryptodome",
    "OpenGL": "PyOpenGL",
    "PIL": "pillow",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "community": "python-louvain",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "fitz": "pymupdf",
    "git": "GitPython",
    "imblearn": "imbalanced-learn",
    "mpl_toolkits": "matplotlib",
    "osgeo": "gdal",
    "pylab": "matplotlib",
    "pywt": "PyWavelets",
    "serial": "pyserial",
    "skbio": "scikit-bio",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "skopt": "scikit-optimize",
    "umap": "umap-learn",
    "yaml": "PyYAML",
    "z3": "z3-solver",
    "zmq": "pyzmq",
}
# Code that needs a module without an `import` of it.
IMPLIED = {
    r"^%matplotlib +(widget|ipympl)": "ipympl",
    r"^%matplotlib|\bdrawn\(|\.plot[.(]": "matplotlib",
    r"\.(read|to)_excel\(": "openpyxl",
    r"\.(read|to)_(parquet|feather)\(": "pyarrow",
}
# The kernel brings these, or they are in the standard library of only some versions of Python.
PROVIDED = {"IPython", "ipykernel", "autograder", "google", "__main__"}
PROVIDED |= {"annotationlib", "compression", "distutils", "imp", "imghdr", "cgi", "lib2to3"}
INSTALLS = re.compile(r"^\s*[!%].*\b(pip3?|conda|mamba) +install\b", re.MULTILINE)
WRITES_MODULE = re.compile(r"^%%(?:writefile|file) .*?(\w+)\.py\b", re.MULTILINE)
HEADER = """\
# What this assignment needs, with Python {}.{} or later. In a notebook's cell, run:
#     %pip install -r requirements.txt
""".format(*PYTHON)


def packages_of(
    code: Sequence[str], files: Collection[str], own: str | None, has_checks: bool
) -> list[Package]:
    """Return the packages that these cells and helper modules use.

    `own` is the author's requirements.txt, whose versions hold.
    """
    text = "\n".join(code)
    local = {part.removesuffix(".py") for name in files for part in PurePosixPath(name).parts}
    local.update(WRITES_MODULE.findall(text))
    modules = {module for cell in code for module in _imports(cell)}
    modules |= {it for pattern, it in IMPLIED.items() if re.search(pattern, text, re.MULTILINE)}
    modules |= set(CHECKS_USE if has_checks else ())
    first = {module for cell in code if "_ext autograder" in cell for module in _imports(cell)}
    essential = first | ({"numpy", "pytest", "matplotlib"} if has_checks else set())
    stated, packages = _stated(own or ""), dict[str, Package]()
    for module in sorted(modules - local - PROVIDED - sys.stdlib_module_names):
        name = DISTRIBUTIONS.get(module, module)
        key = canonicalize_name(name)
        # The author has named it in another way, or it comes from a folder of the course's.
        if name not in OLDEST and key not in stated and (own is not None or "sys.path" in text):
            continue
        oldest = _oldest(stated[key]) if key in stated else OLDEST.get(name, "")
        # A notebook that installs packages itself must be let run as far as that.
        is_essential = module in essential and not INSTALLS.search(text)
        packages.setdefault(key, Package(name, module, oldest, is_essential))
    return [packages[key] for key in sorted(packages)]


def requirements_text(packages: Sequence[Package], own: str | None) -> str:
    """Return a requirements.txt: the author's own lines, and then what they leave out."""
    stated = _stated(own or "")
    lines = [
        f"{it.name}>={it.oldest}\n" if it.oldest else f"{it.name}\n"
        for it in (Package("ipykernel", "ipykernel"), *packages)
        if canonicalize_name(it.name) not in stated
    ]
    if own is None:
        return HEADER + "".join(lines)
    return f"{own.rstrip()}\n\n# Added by `autograder release`.\n{''.join(lines)}" if lines else own


def files_named(code: Sequence[str], files: Collection[str]) -> list[str]:
    """Return the files, or else their top folders, that the code opens or imports."""
    text = "\n".join(code)
    modules = {module for cell in code for module in _imports(cell)}
    named = set()
    for name in files:
        path = PurePosixPath(name)
        if _is_quoted(path.name, text):
            named.add(name)
        elif _is_quoted(path.parts[0], text) or path.parts[0].removesuffix(".py") in modules:
            named.add(path.parts[0])
    return sorted(named)


def _is_quoted(name: str, text: str) -> bool:
    return bool(re.search(rf"""["'/]{re.escape(name)}["'/]""", text))


@functools.lru_cache(maxsize=1024)  # most cells are the same in the release and the solutions
def _imports(cell: str) -> frozenset[str]:
    """Return the top-level modules that a cell imports."""
    found = re.findall(r"^\s*%(?:re)?load_ext +(?!autoreload|storemagic)(\w+)", cell, re.M)
    if "import" not in cell:
        return frozenset(found)
    from IPython.core.inputtransformer2 import TransformerManager

    body = re.sub(r"\A\s*%%(check|time|timeit|capture|writefile|file)\b.*", "", cell)
    try:
        found += _certain_imports(ast.parse(TransformerManager().transform_cell(body)))
    except SyntaxError:  # a stub may have gaps, so each line is read alone
        lines = re.findall(r"^\s*(?:import +(\w+)|from +(\w+)[\w.]* +import\b)", body, re.M)
        found += (plain or origin for plain, origin in lines)
    return frozenset(found)


def _certain_imports(node: ast.AST) -> Iterator[str]:
    """An import under `try` or `if` is one that the code can do without."""
    if isinstance(node, ast.Import):
        yield from (alias.name.partition(".")[0] for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield node.module.partition(".")[0]
    elif not (isinstance(node, ast.If) or isinstance(node, ast.Try) and node.handlers):
        for child in ast.iter_child_nodes(node):
            yield from _certain_imports(child)


def _stated(text: str) -> dict[str, Requirement]:
    stated: dict[str, Requirement] = {}
    for line in text.splitlines():
        try:
            requirement = Requirement(re.split(r"\s#|\s--|\\$", line)[0].strip())
        except InvalidRequirement:  # a comment, an option or an address, which pip will read
            continue
        stated[canonicalize_name(requirement.name)] = requirement
    return stated


def _oldest(requirement: Requirement) -> str:
    if requirement.marker:  # it may not apply to the student's computer
        return ""
    bounds = [it.version for it in requirement.specifier if it.operator in (">=", ">", "==", "~=")]
    return min(bounds, default="").removesuffix(".*")
