"""How one test went. Apart from the other records, because students' kernels lack msgspec."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Outcome:
    """Show it to a student only through `for_student`."""

    label: str
    passed: bool
    points: float  # what the test is worth
    hidden: bool = False
    reason: str = ""  # may quote inputs and expected values
    output: str = ""  # what the student's code printed
    hint: str = ""
    error: str = ""  # nearest built-in type of the exception that the student's code raised
    line: str = ""  # the student's own line that raised it

    def for_student(self) -> "Outcome":
        return replace(self, reason="", output="") if self.hidden else self
