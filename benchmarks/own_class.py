"""A simulated class for an assignment that declares its alternatives and known mistakes."""

import random

from autograder.authoring.other_answers import in_place, other_answers
from autograder.authoring.written import VAGUE
from autograder.course.exercises import questions_by_answer
from autograder.course.files import write_folder
from autograder.course.folder import open_course
from autograder.course.source import read_source
from autograder.judge.notebook.versions import version, worked

WRONG = 1 / 7
OTHER_WAY = 1 / 2  # of the right answers, where the check declares another way


class OwnClass:
    def __init__(self, folder, name, like=None):
        """It answers as the class that it is `like`, wherever both are given the same stub."""
        self.course, self.name = open_course(folder), name
        self.source = read_source(self.course, name)
        theirs = {task(cell): others for cell, *others in like.answers} if like else {}
        self.answers = []
        for notebook in self.source.notebooks:
            for cell, questions in questions_by_answer(notebook):
                own = [ways(notebook, cell, questions, wrong) for wrong in (False, True)]
                self.answers.append((cell, *theirs.get(task(cell), own)))

    def hand_in(self, number):
        """No answer has the text of another student's."""
        texts = {id(cell): text(number, cell, *others) for cell, *others in self.answers}
        files = version(self.source, lambda cell: texts.get(id(cell)) or worked(cell))
        write_folder(self.course.path("submitted", self.name, f"s{number:04}"), files)


def task(cell):
    return cell.grade_id, cell.released


def ways(notebook, cell, questions, wrong):
    return [in_place(cell.worked, it) for it in other_answers(notebook, cell, questions, wrong)]


def text(number, cell, alternatives, mistakes):
    """A wrong answer is a known mistake, or the stub if the check knows none."""
    chance = random.Random(f"{number} {cell.grade_id}")
    if cell.cell_type != "code":
        return f"{chance.choice([*VAGUE, cell.worked])} ({number})"
    if chance.random() < WRONG:
        code = chance.choice(mistakes or [cell.released])
    elif chance.random() < OTHER_WAY and alternatives:
        code = chance.choice(alternatives)
    else:
        code = cell.worked
    return f"{code}\n\nattempt_{number} = {chance.random()}"
