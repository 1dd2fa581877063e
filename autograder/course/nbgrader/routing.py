"""Sends nbgrader's commands, and formgrader's buttons, to ours.

Stock `autograde` would run submissions unconfined and pass every `%%check` cell's hidden source
to them, and stock `generate_assignment` would leave out the check runtime. No setting replaces a
converter, so this replaces their `start`.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

from nbgrader.converters import (
    Autograde,
    GenerateAssignment,
    GenerateFeedback,
    GenerateSolution,
    NbGraderException,
)


def route(home: Path) -> None:
    def run(converter: Any, *arguments: str) -> None:
        assignment = converter.coursedir.assignment_id
        command = [sys.executable, "-P", "-m", "autograder", *arguments, f"--course={home}"]
        done = subprocess.run(
            [*command, "--", assignment], capture_output=True, text=True, check=False
        )
        report = (done.stdout + done.stderr).strip()
        (converter.log.error if done.returncode else converter.log.info)("%s", report)
        if done.returncode:
            raise NbGraderException(report)

    def chosen(converter: Any) -> list[str]:
        student = converter.coursedir.student_id
        return [] if student == "*" else [f"--student={student}"]

    def grade(converter: Any) -> None:
        force = ["--force"] if converter.force else []
        run(converter, "grade", *chosen(converter), *force)

    Autograde.start = grade
    GenerateFeedback.start = lambda self: run(self, "feedback", *chosen(self))
    GenerateAssignment.start = GenerateSolution.start = lambda self: run(self, "release")
