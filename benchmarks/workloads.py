"""Plain-assert assignments in stock nbgrader courses, with simulated classes."""

import json
import random
import shutil
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from authoring import answer, cell, check, locked, notebook, save, text, written

SETUP = """
import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

digits = load_digits()
X, y = digits.data, digits.target
expected = PCA(10, svd_solver="full").fit(X)
"""
# For each function: its signature, two right bodies, a wrong one, and its test.
EXERCISES = {
    "covariance": (
        "covariance(X)",
        "D = X - X.mean(axis=0)\n    return D.T @ D / len(X)",
        "m = X.mean(0)\n    return X.T @ X / len(X) - np.outer(m, m)",
        "return X.T @ X / len(X)",
        "assert covariance(X).shape == (64, 64)\n### BEGIN HIDDEN TESTS\n"
        "assert np.allclose(covariance(X), np.cov(X.T, bias=True))\n### END HIDDEN TESTS",
    ),
    "components": (
        "components(X, k)",
        "values, vectors = np.linalg.eigh(covariance(X))\n    return vectors[:, ::-1][:, :k].T",
        "return np.linalg.svd(X - X.mean(0), full_matrices=False)[2][:k]",
        "return np.linalg.eigh(covariance(X))[1][:, :k].T",
        "assert components(X, 3).shape == (3, 64)\n### BEGIN HIDDEN TESTS\n"
        "assert np.allclose(abs(components(X, 10)), abs(expected.components_), atol=1e-6)\n"
        "### END HIDDEN TESTS",
    ),
    "cost": (
        "cost(X, centres, labels)",
        "return ((X - centres[labels]) ** 2).sum()",
        "return np.linalg.norm(X - centres[labels]) ** 2",
        "return np.linalg.norm(X - centres[labels], axis=1).sum()",
        "model = KMeans(10, n_init=1, random_state=0).fit(scores)\n"
        "assert np.isclose(cost(scores, model.cluster_centers_, model.labels_), model.inertia_)",
    ),
}
# Every figure shows the student's own results.
FIGURES = {
    "covariance": 'plt.imshow(covariance(X))\nplt.title("Covariance");',
    "components": "plt.scatter(*scores.T, c=y, s=6)\n"
    'plt.xlabel("first component")\nplt.ylabel("second component");',
    "cost": "plt.plot([cost(scores, model.cluster_centers_ * s, model.labels_) for s in "
    'np.linspace(0, 2, 9)], "o-")\nplt.ylabel("cost");',
}
HEAVY = """
rng = np.random.default_rng(0)
for _ in range(12):
    components(rng.normal(size=(1500, 800)), 5)
"""


def cells(kind):
    """`kind` is "figures", "bare" (none) or "heavy" (figures, and about a second of algebra)."""
    made = [text("# Digits\n\nPrincipal components and clusters."), locked("setup", SETUP)]
    for name, (signature, right, _, _, test) in EXERCISES.items():
        solution = f"def {signature}:\n    ### BEGIN SOLUTION\n    {right}\n    ### END SOLUTION"
        made += [text(f"## Write `{name}`"), answer(name, solution), check(f"test_{name}", 2, test)]
        if name == "components":
            made.append(cell("scores = (X - X.mean(axis=0)) @ expected.components_[:2].T"))
            made[-1]["source"] += "\nscores = scores + 0.1 * X @ components(X, 2).T"
        if kind != "bare":
            made.append(cell(FIGURES[name]))
    return [*made, *[cell(HEAVY)] * (kind == "heavy"), written("essay", 2, "They overlap.")]


def make_course(folder, kind):
    save(folder / "source/lab/lab.ipynb", notebook(cells(kind)))
    (folder / "nbgrader_config.py").write_text("c = get_config()\n")


def hand_in(folder, number):
    """Each submission has its own text. About one answer in seven is wrong or missing."""
    chance = random.Random(number)
    document = json.loads((folder / "release/lab/lab.ipynb").read_text())
    for it in document["cells"]:
        if it["id"] in EXERCISES:
            signature, *bodies, _ = EXERCISES[it["id"]]
            [body] = chance.choices([*bodies, "raise NotImplementedError()"], [10, 8, 2, 1])
            it["source"] = f"def {signature}:\n    attempt_{number} = {chance.random()}\n    {body}"
        elif it["id"] == "essay":
            it["source"] = f"Answer number {number}."
    target = folder / f"submitted/s{number:04}/lab"
    save(target / "lab.ipynb", document)
    (target / "timestamp.txt").write_text("2027-01-01 12:00:00.000000 UTC")


def make_otter(folder, target):
    """The same tests, in Otter's format, and the submissions without nbgrader's test cells."""
    for name, exercise in EXERCISES.items():
        code = "\n".join(f">>> {row}" for row in exercise[-1].splitlines() if row[0] != "#")
        suite = {"type": "doctest", "cases": [{"code": code, "hidden": False, "locked": False}]}
        test = {"name": name, "points": 2, "suites": [suite]}
        (target / "tests").mkdir(parents=True, exist_ok=True)
        (target / f"tests/{name}.py").write_text(f"OK_FORMAT = True\ntest = {test!r}\n")
    (target / "otter_config.json").write_text("{}")
    shutil.make_archive(str(target.with_name("otter")), "zip", target)
    for path in sorted(folder.glob("submitted/*/lab/lab.ipynb")):
        document = json.loads(path.read_text())
        for it in document["cells"]:
            if it["id"].startswith("test_"):
                rows = "".join(it["source"]).splitlines()
                it["source"] = "\n".join(row for row in rows if not row.startswith("assert"))
        save(target / f"{path.parts[-3]}.ipynb", document)
        yield target / f"{path.parts[-3]}.ipynb"
