"""The ways in which grades leave the site. A new one implements `GradeReturn`."""

from dataclasses import dataclass
from typing import Protocol

from starlette.responses import Response

from autograder.grading.export import Layout, export
from autograder.web.responses import download
from autograder.web.site import Visit


class GradeReturn(Protocol):
    @property
    def label(self) -> str: ...

    def send(self, visit: Visit, assignment: str) -> Response: ...


@dataclass(frozen=True)
class CsvFile:
    label: str
    layout: Layout
    file: str

    def send(self, visit: Visit, assignment: str) -> Response:
        text = export(visit.site.course, [assignment], self.layout).text
        return download(self.file.format(assignment), text.encode("utf-8-sig", "replace"))


RETURNS: dict[str, GradeReturn] = {
    "totals": CsvFile("This assignment", "totals", "{}.csv"),
    "questions": CsvFile("By question", "questions", "{}-by-question.csv"),
    "course": CsvFile("The whole course", "table", "course.csv"),
}
