"""Sorts a submission into its rebuilt notebooks, and the folder in which they run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from autograder.judge.notebook import handed_in
from autograder.judge.notebook.choosing import choose, is_notebook
from autograder.judge.notebook.companions import without_companions
from autograder.judge.notebook.handed_in import HandedIn
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.notebook.versions import blank, notebook_file
from autograder.records import REQUIREMENTS, RUNTIME, Assignment, Note, Submission


@dataclass(frozen=True)
class Unpacked:
    notebooks: list[Rebuilt]
    folder: dict[str, bytes]  # as the student had it, but with the source's own given files
    files: list[HandedIn]
    overruled: list[tuple[str, str]]  # each changed copy of a given file, and that file

    def notes(self, lost_points: bool) -> Iterator[Note]:
        for file in self.files:
            yield from file.notes
        for name, original in self.overruled:
            text = (
                f"The {name} that was handed in differs from the course's. It is not an exercise, "
                f"so the work was run with the course's {original}."
            )
            yield Note(text, attention=lost_points)


def unpack(assignment: Assignment, submission: Submission) -> Unpacked:
    """Raise `Ungradable` if the submission holds no work that can be graded."""
    source, given = assignment.source, assignment.files
    submission = without_companions(assignment, submission)
    sent = {
        name: content
        for name, content in submission.files.items()
        if not is_notebook(name, content)
        if "/" in name or handed_in.plain_name(name) not in (RUNTIME, REQUIREMENTS)
    }
    own = {name: it for name, it in sent.items() if name not in given}
    files = handed_in.find_files(source, own)
    answers = {it.name for it in files}
    chosen = choose(
        source, submission, sorted(own.keys() - answers), any(it.is_worked for it in files)
    )
    files = [handed_in.or_from_a_cell(it, chosen) for it in files]
    # Where a file and a folder have one name, the first is written. So the assignment's come first.
    folder = given | {it.cell.file: it.content for it in files}
    folder |= {
        name: sent[name] for name in assignment.replaceable if name in given and name in sent
    }
    folder |= _notebooks(chosen, submission.files)
    folder |= {name: it for name, it in (_beside(files, own) | own).items() if name not in folder}
    rest = {name: it for name, it in sent.items() if name not in answers}
    return Unpacked(
        [handed_in.with_files(it, files) for it in chosen],
        folder,
        files,
        list(handed_in.overruled(assignment, rest)),
    )


def _beside(files: list[HandedIn], own: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return what goes along with exercise files that come out of a folder, such as helpers."""
    folders = [
        it.name.removesuffix(it.cell.file) for it in files if it.name.endswith(f"/{it.cell.file}")
    ]
    return {
        name.removeprefix(folder): content
        for folder in folders
        for name, content in own.items()
        if name.startswith(folder)
    }


def _notebooks(chosen: list[Rebuilt], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the student's notebook files, with each graded one under its proper name."""
    found = {name: content for name, content in files.items() if name.lower().endswith(".ipynb")}
    for it in chosen:
        content = files[it.file] if it.file else notebook_file(it.notebook, blank)
        found[f"{it.notebook.name}.ipynb"] = content
    return found
