"""Small notebooks and courses for tests."""

import json


def cell(source, kind="code", id=None, **role):
    metadata = {}
    if role:
        flags = dict.fromkeys(["grade", "solution", "locked", "task"], False)
        metadata["nbgrader"] = {**flags, "schema_version": 3, "grade_id": id, **role}
    made = {"cell_type": kind, "metadata": metadata, "source": source.strip("\n")}
    if id:
        made["id"] = id
    return {**made, "outputs": [], "execution_count": None} if kind == "code" else made


def text(source, id=None):
    return cell(source, "markdown", id)


def locked(id, source):
    return cell(source, id=id, locked=True)


def answer(id, source):
    return cell(source, id=id, solution=True)


def check(id, points, source):
    return cell(source, id=id, grade=True, locked=True, points=points)


def written(id, points, source):
    return cell(source, "markdown", id, grade=True, solution=True, points=points)


def notebook(cells, kernel="python3"):
    cells = [{"id": f"n{number}", **cell} for number, cell in enumerate(cells)]
    spec = {"name": kernel, "display_name": "Python 3", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": spec}, "nbformat": 4, "nbformat_minor": 5}


def save(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=1, sort_keys=True) + "\n")
