"""Small exercises whose tests are too weak, one for each kind of input and result."""

from authoring import answer, check, locked

SETUP = locked("setup", "%load_ext autograder\nimport numpy as np")


def solved(name, head, body):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return answer(name, f"{head}\n    ### BEGIN SOLUTION\n{lines}    ### END SOLUTION")


def hidden(name, tests):
    text = f"%%check {name}\n### BEGIN HIDDEN TESTS\n{tests.strip()}\n### END HIDDEN TESTS"
    return check(f"check_{name}", 1, text)


def exercise(name, parameters, body, tests):
    return [solved(name, f"def {name}({parameters}):", body), hidden(name, tests)]


LARGEST = exercise(
    "largest",
    "numbers",
    "return max(numbers)",
    """
def test_lists(student):
    assert student.largest([3, 9, 4]) == 9
    assert student.largest([8, 2]) == 8
""",
)
ALONG = exercise(
    "along",
    "X, u",
    "return X @ u",
    """
barred("numpy.einsum")


@pytest.mark.parametrize("n, d", [(6, 3), (4, 5), (9, 2)])
def test_unit_vectors(student, reference, rng, n, d):
    X, u = rng.normal(size=(n, d)), rng.normal(size=d)
    u /= np.linalg.norm(u)
    assert_close(student.along(X, u), reference.along(X, u))
""",
)
AXES = exercise(
    "axes",
    "C",
    "values, vectors = np.linalg.eigh(C)\nreturn values, vectors",
    """
@pytest.mark.parametrize("d", [2, 3, 4])
def test_columns_of_any_sign(student, reference, rng, d):
    A = rng.normal(size=(8, d))
    (values, vectors), (right, directions) = student.axes(A.T @ A), reference.axes(A.T @ A)
    assert np.allclose(values, right, rtol=1e-6)
    assert np.allclose(np.abs(np.sum(vectors * directions, axis=0)), 1)
""",
)
COMMONEST = exercise(
    "commonest",
    "words",
    "return max(words, key=words.count)",
    """
def test_clear_winners(student):
    assert student.commonest(["a", "b", "b", "c"]) == "b"
    assert student.commonest(["x", "y", "x", "x", "z"]) == "x"
""",
)
INITIALS = exercise(
    "initials",
    "name",
    'return "".join(word[0] for word in name.split()).upper()',
    """
def test_names(student):
    assert student.initials("ada king") == "AK"
    assert student.initials("alan m turing") == "AMT"
""",
)
TOTALS = exercise(
    "totals",
    "sales",
    'return sales.groupby("shop")["price"].sum()',
    """
import pandas as pd


def test_shops(student, reference):
    sales = pd.DataFrame({"shop": ["b", "a", "b", "c"], "price": [2.5, 4.0, 1.0, 7.0]})
    assert_close(student.totals(sales), reference.totals(sales), up_to="order")
""",
)
NOISY = exercise(
    "noisy",
    "x",
    "return x + np.random.normal(size=len(x))",
    """
def test_spread(student):
    assert 0.7 < np.std(student.noisy(np.zeros(500))) < 1.3
    assert len(student.noisy(np.array([1.0, 4.0, 2.0]))) == 3
""",
)
CLIP = exercise(
    "clip",
    "numbers, top",
    "numbers[:] = [min(it, top) for it in numbers]",
    """
@pytest.mark.changes_arguments
def test_in_place(student):
    for numbers, top, left in ([1, 9, 3], 5, [1, 5, 3]), ([7, 2], 4, [4, 2]):
        student.clip(numbers, top)
        assert numbers == left
""",
)
STEPS = exercise(
    "steps",
    "numbers",
    "yield from (b - a for a, b in zip(numbers, numbers[1:]))",
    "def test_rising(student):\n    assert list(student.steps([1, 4, 9])) == [3, 5]\n"
    "    assert list(student.steps([8, 2])) == [-6]",
)
BAG = [
    solved(
        "Bag",
        "class Bag:",
        "def __init__(self, items):\n    self.items = list(items)\n"
        "def add(self, item):\n    self.items.append(item)\n"
        "def __len__(self):\n    return len(self.items)",
    ),
    hidden(
        "Bag",
        """
def test_adding(student):
    bag = student.Bag([4, 1])
    bag.add(2)
    assert len(bag) == 3
""",
    ),
]
CHOICE = [
    answer("choice", "### BEGIN SOLUTION\nchoice = 'b'\n### END SOLUTION"),
    hidden("choice", "def test_letter(student):\n    assert student.choice == 'b'"),
]
MEAN = [
    solved("mean", "def mean(numbers):", "return sum(numbers) / len(numbers)"),
    check("test_mean", 1, "assert mean([1, 2, 3]) == 2\nassert mean([6, 2]) == 4"),
]
