"""A class in which some students copy, each in one way, and the pairs that should be found."""

import ast
import itertools
import random
import re

from copying import prose, rewriting
from copying.honest import Pool, Student

SOLUTIONS = "(solutions)"
DEAD = ["unused = 0", "pass", "tmp_list = []", "print('here')", "flag = True", "eps = 1e-09"]
DEAD += ["if False:\n    print('debug')", "assert True", "count2 = len([1, 2, 3]) - 1"]


def _on_tree(change):
    def disguise(text, chance):
        tree = ast.parse(text)
        change(tree, chance)
        return ast.unparse(tree)

    return disguise


renamed = _on_tree(lambda tree, chance: rewriting.rename(tree, chance, 1, 0.6))
reordered = _on_tree(rewriting.reorder)
padded = _on_tree(lambda tree, chance: rewriting.with_lines(tree, chance, chance.sample(DEAD, 3)))
stepped = _on_tree(lambda tree, chance: rewriting.in_steps(tree, chance, 0.2, 0.6))
other_idioms = _on_tree(
    lambda tree, chance: rewriting.with_idioms(tree, chance, [0.2] * len(rewriting.IDIOMS))
)


def commented(text, chance):
    comments = [prose.phrase(chance, prose.COMMENT) for _ in range(2)]
    return rewriting.with_comments(ast.unparse(ast.parse(text)), chance, comments)


def laid_out(text, chance):
    text = re.sub(r"(?m)^( *return) ([^#\n]+)$", r"\1 (\n\2\n)", text.replace(", ", ","))
    return re.sub(r" ([-+*/@=]) ", r"\1", text).replace("    ", "  ").replace("\n", "\n\n")


def broken(text, chance):
    """Drop the colon of the `def`, so that the answer is no longer Python."""
    return text.replace("):", ")", 1)


def reworded(text, chance):
    words = [it if chance.random() > 0.1 else chance.choice(["also", ""]) for it in text.split()]
    return " ".join(words)


def shuffled(text, chance):
    sentences = re.split(r"(?<=\.) ", text)
    return " ".join(chance.sample(sentences, len(sentences))).lower().replace(",", "")


ALL_FIVE = [renamed, padded, reordered, commented, laid_out]
# The share of the code answers that is copied, and the disguises of the code and of the prose.
# With None for the prose, the copier writes their own.
TUNED_ON = {
    "unchanged": (1, [], []),
    "renamed": (1, [renamed], None),
    "comments and layout": (1, [commented, laid_out], None),
    "dead lines and order": (1, [padded, reordered], None),
    "all five": (1, ALL_FIVE, None),
    "half of the code, all five": (0.5, ALL_FIVE, None),
    "prose alone, reworded": (0, [], [reworded]),
    "ring of four, all five": (1, ALL_FIVE, None),
    "solutions, all five": (1, ALL_FIVE, None),
}
HELD_OUT = {
    "not Python, all five": (1, [*ALL_FIVE, broken], None),
    "new steps and idioms, all five": (1, [other_idioms, stepped, *ALL_FIVE], None),
    "a third of the code, unchanged": (1 / 3, [], None),
    "prose alone, shuffled": (0, [], [shuffled]),
}


def simulate(root, source, size, seed, kinds, varied=True):
    """Return each student's answers by grade id, and the kind of each planted pair.

    The copier's source is any student, and the copied answers are any: none is chosen to be rare.
    """
    chance = random.Random(f"{source.name} {seed}")
    pool = Pool(root, source, chance)
    people = (Student(f"{source.name} {seed} {n}", varied) for n in range(size))
    students = {f"s{n:04}": it.answers(pool) for n, it in enumerate(people)}
    solutions = {it.grade_id: it.worked for it in source.notebooks[0].cells}
    free, planted = chance.sample(sorted(students), size), {}
    for kind, (share, on_code, on_prose) in kinds.items():
        if not share and not pool.written:
            continue
        origin = SOLUTIONS if kind.startswith("solutions") else free.pop()
        copiers = [free.pop() for _ in range(3 if kind.startswith("ring") else 1)]
        original = students.get(origin, solutions)
        for copier in copiers:
            copied = chance.sample(sorted(pool.code), round(share * len(pool.code)))
            for name in copied + ([] if on_prose is None else pool.written):
                text = original[name]
                for disguise in on_code if name in pool.code else on_prose:
                    text = disguise(text, chance)
                students[copier][name] = text
        planted |= {frozenset(it): kind for it in itertools.combinations([origin, *copiers], 2)}
    return students, planted
