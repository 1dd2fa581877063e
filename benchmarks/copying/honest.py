"""Honest students: alike, because all draw on one small pool of answers, and varied by habit."""

import ast
import random

from autograder.authoring.other_answers import in_place, other_answers
from autograder.course.exercises import questions_by_answer
from copying import prose, rewriting

CHECKS = ["{0} = np.asarray({0})", "{0} = np.array({0}, dtype=float)", "print({0}.shape)"]
CHECKS += ["assert len({0}) > 0", "n = len({0})", "n, d = {0}.shape"]
BLANK = 0.04


class Pool:
    """Each code answer's approaches: the solution first, then the others in a random order.

    The others are the checks' alternatives and mistakes, and the answers in `tests/course/answers`.
    The n-th is chosen with a weight of 1 / n.
    """

    def __init__(self, root, source, chance):
        [notebook] = source.notebooks
        path = root / "tests/course/answers" / f"fresh_{source.name.replace('-', '_')}.py"
        fresh = ast.parse(path.read_text()).body[1:]
        for function in fresh:
            del function.body[0]  # its label
        self.code = {}
        for cell, questions in questions_by_answer(notebook):
            found = other_answers(notebook, cell, questions, wrong=False)
            found += other_answers(notebook, cell, questions, wrong=True)
            found += [ast.unparse(it) for it in fresh if it.name == cell.grade_id]
            chance.shuffle(found)
            approaches = [cell.worked, *(in_place(cell.worked, it) for it in found)]
            self.code[cell.grade_id] = cell.released, approaches
        self.written = [it.grade_id for it in notebook.cells if it.grade_id in prose.POINTS]


class Student:
    """Habits last through the notebook, so two students who share them agree again and again."""

    def __init__(self, seed, varied=True):
        """A student who is not `varied` changes only the names and comments of an approach."""
        self.chance = chance = random.Random(seed)
        self.likings = [chance.betavariate(0.3, 0.9) for _ in rewriting.IDIOMS]
        self.steps = chance.betavariate(1, 3)
        self.renames = chance.uniform(0.5, 1)
        self.odd = chance.betavariate(1, 3)
        self.check, self.checks = chance.choice(CHECKS), chance.betavariate(0.3, 1.5)
        self.comments = chance.betavariate(0.6, 1.2)
        if not varied:
            self.likings, self.steps, self.checks = [0] * len(self.likings), 0, 0

    def answers(self, pool):
        found = {name: prose.essay(self.chance, name) for name in pool.written}
        for name, (stub, approaches) in pool.code.items():
            weights = [1 / (rank + 1) for rank in range(len(approaches))]
            code = self.code(stub, self.chance.choices(approaches, weights)[0])
            found[name] = stub if self.chance.random() < BLANK else code
        return found

    def code(self, stub, approach):
        chance, tree = self.chance, ast.parse(approach)
        rewriting.with_idioms(tree, chance, self.likings)
        rewriting.in_steps(tree, chance, self.steps, self.odd)
        rewriting.rename(tree, chance, self.renames, self.odd)
        for function in (it for it in tree.body if isinstance(it, ast.FunctionDef)):
            if function.args.args and chance.random() < self.checks:
                line = ast.parse(self.check.format(function.args.args[0].arg)).body[0]
                function.body.insert(rewriting.start_of(function.body), line)
        text = ast.unparse(tree)
        count = sum(chance.random() < self.comments for _ in range(min(3, text.count("\n"))))
        comments = [prose.phrase(chance, prose.COMMENT) for _ in range(count)]
        given = [row.strip()[2:] for row in stub.split("\n") if row.strip().startswith("# ")]
        return rewriting.with_comments(text, chance, comments + given[: chance.randint(0, 9)])
