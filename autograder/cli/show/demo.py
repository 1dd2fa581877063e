"""What `demo` says."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from autograder.authoring.demo import DemoDone, Proving, Simulated, Step
from autograder.authoring.release import Released
from autograder.cli.show.authoring import released
from autograder.cli.show.batch import summary
from autograder.cli.show.words import some
from autograder.grading.batch import Batch


def step(done: Step) -> Iterator[str]:
    match done:
        case Proving():
            yield f"Proving the checks of {some(done.assignments)}."
        case Released():
            yield from released(done)
        case Simulated():
            yield f"\nGrading a simulated class of {done.students} on {done.assignment}."
        case Batch():
            yield from summary(done)
        case DemoDone():
            yield f"\nThe simulated course is in {done.folder}, and its grades in grades.csv there."
            if done.left_out:
                yield f"To grade {some(done.left_out)} too, run the demo with --all."
            yield f"Open the class report:  {done.report}"
            yield f"A student's feedback:   {done.feedback}"
            command = shlex.join([_program(), "--course", str(done.folder)])
            yield f"Mark it on the site:    {command} mark"
            yield "To hand in as a student, end that line with `invite`, and then with `serve`."


def _program() -> str:
    """After `make demo`, the command is not on the PATH."""
    own = Path(sys.executable).with_name("autograder")
    return str(own) if own.exists() and shutil.which("autograder") != str(own) else "autograder"
