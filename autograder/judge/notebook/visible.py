"""An assignment without its hidden tests. A judge that is given this has none to give away."""

from msgspec.structs import replace

from autograder.records import Assignment, Cell


def visible_part(assignment: Assignment) -> Assignment:
    """Only each test's outcome means anything in its results, and not the points."""
    source = assignment.source
    notebooks = tuple(replace(it, cells=tuple(map(_visible, it.cells))) for it in source.notebooks)
    source = replace(source, notebooks=notebooks)
    return replace(assignment, source=source, follow_through=False, pictures=False)


def _visible(cell: Cell) -> Cell:
    if not cell.automatic or cell.source == cell.released:
        return cell
    if cell.role == "check" or cell.released.lstrip().startswith("%%"):
        return replace(cell, source=cell.released)
    # A plain test's last value can be its score, but only if the whole test ends in it.
    text = f"{cell.released}\npass"
    return replace(cell, source=text, released=text, earlier=(*cell.earlier, cell.released))
