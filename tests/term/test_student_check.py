"""`check`, on notebooks that go wrong in ways that the whole term does not show."""

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from autograder.cli.show import student as show
from autograder.student.check import check


def test_a_clean_start_in_a_copy_with_a_time_limit(tmp_path):
    def plain_test(name, source):
        return new_code_cell(source, metadata={"nbgrader": {"grade": True, "grade_id": name}})

    (tmp_path / "data.txt").write_text("3")
    cells = [
        new_code_cell("import os\nx = int(open('data.txt').read())\nos.remove('data.txt')"),
        plain_test("has_data", "assert x == 3"),
        plain_test("needs_a_deleted_cell", "assert y == 1"),
        new_code_cell("import time; time.sleep(30)"),
        plain_test("after", "pass"),
    ]
    path = tmp_path / "work.ipynb"
    kernel = {"name": "conda-env-elsewhere", "display_name": "Elsewhere"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    before, said = path.read_bytes(), []
    result = check(path, 2, lambda run: said.extend(show.cell_run(run)))
    said += show.checked(result)
    assert not result.all_well
    assert said[0] == "✓ has_data"
    assert said[1].startswith("✗ needs_a_deleted_cell raised NameError")
    assert "cell 4" in said[2] and "over 2 s" in said[2]
    assert "1 of 3 checks passed" in said[3]
    assert (tmp_path / "data.txt").exists() and path.read_bytes() == before
