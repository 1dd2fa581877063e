"""Small exercises with tests as a pytest user writes them, and right and wrong answers to each.

An answer other than the solution is a text of its own, or a pair `(old, new)` to replace in it.
"""

# ruff: noqa: E501
from dataclasses import dataclass

SETUP = """
%load_ext autograder
import collections, dataclasses, datetime, enum, functools, itertools, math, random, re, sys
import logging, time, typing, warnings
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import scipy.sparse
import sympy
"""
AGREES = """
class Yes:
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __sub__ = __rsub__ = lambda self, other: 0
    __bool__ = lambda self: True
    __hash__ = lambda self: 0
"""


@dataclass
class Exercise:
    name: str
    solution: str
    tests: str
    wrong: tuple = ()  # each must lose points
    right: tuple = ()
    worthless: tuple = ()  # each must lose all points

    @property
    def check(self):
        return f"%%check {self.name}\n{self.tests.strip()}"

    def text(self, answer):
        if isinstance(answer, str):
            return answer.strip()
        assert answer[0] in self.solution
        return self.solution.replace(*answer).strip()


EXERCISES = [
    Exercise(
        "tidy",
        """
def tidy(table):
    table = table.dropna(subset="day").assign(day=lambda it: pd.to_datetime(it.day))
    return table.astype({"kind": "category", "n": "Int64"})
""",
        """
import pandas as pd
RAW = pd.DataFrame({"day": ["2026-01-05", None, "2026-02-01"], "kind": list("abb"), "n": [None, 1, 2]})
def test_types(student):
    table = student.tidy(RAW)
    assert table.day.dt.month.tolist() == [1, 2] and table.kind.dtype == "category"
    assert table.n.dtype == "Int64" and table.n.iloc[0] is pd.NA
def test_values(student):
    days = np.array(["2026-01-05", "2026-02-01"], "M8[s]")
    expected = pd.DataFrame({"n": [np.nan, 2], "kind": ["a", "b"], "day": days})
    assert_close(student.tidy(RAW), expected, up_to="index")
    pd.testing.assert_frame_equal(student.tidy(RAW), student.tidy(RAW))
""",
        wrong=[('"Int64"', "float"), ("pd.to_datetime(it.day)", "it.day")],
        right=[('"Int64"})', '"Int64", "day": "M8[ns]"}).reset_index(drop=True)')],
    ),
    Exercise(
        "values",
        """
def values():
    x = sympy.Symbol("x")
    return (datetime.date(2026, 1, 1), Decimal("0.10"), Fraction(1, 3), {1}, math.factorial(2000),
            sympy.diff(x * sympy.sin(x)), scipy.sparse.eye(2, format="csr"), collections.Counter("aab"))
""",
        """
import datetime, math, sympy
from decimal import Decimal
from fractions import Fraction
def test_all(student):
    day, price, third, group, large, slope, matrix, counts = student.values()
    assert day + datetime.timedelta(1) == datetime.date(2026, 1, 2)
    assert (str(price), third * 3, group, large) == ("0.10", 1, {1}, math.factorial(2000))
    x = sympy.Symbol("x")
    assert sympy.simplify(slope - x * sympy.cos(x) - sympy.sin(x)) == 0
    assert matrix.format == "csr" and matrix.nnz == 2 and counts.most_common(1) == [("a", 2)]
    assert third == pytest.approx(0.3333333)
""",
        wrong=[("x * sympy.sin", "sympy.sin"), ('Decimal("0.10")', "0.1")],
    ),
    Exercise(
        "Vec",
        """
@functools.total_ordering
class Vec:
    "A vector."
    count = 0
    def __init__(self, x, y): self.x, self.y = x, y
    def __add__(self, other): return Vec(self.x + other.x, self.y + other.y)
    def __sub__(self, other): return Vec(self.x - other.x, self.y - other.y)
    def __mul__(self, k): return Vec(k * self.x, k * self.y)
    __rmul__ = __mul__
    def __abs__(self): return math.hypot(self.x, self.y)
    def __eq__(self, other): return isinstance(other, Vec) and tuple(self) == tuple(other)
    def __lt__(self, other): return abs(self) < abs(other)
    def __hash__(self): return hash((self.x, self.y))
    def __iter__(self): return iter((self.x, self.y))
    def __len__(self): return 2
    def __repr__(self): return f"Vec({self.x}, {self.y})"
    def __format__(self, spec): return f"<{self.x:{spec}}>"
    def flip(self):
        self.x = -self.x
        return self
    @classmethod
    def zero(cls): return cls(0, 0)
    @property
    def area(self): return self.x * self.y
class Unit(Vec): pass
""",
        """
import collections.abc, copy, inspect
def test_operators(student):
    Vec = student.Vec
    v = Vec(3, 4)
    assert v + Vec(1, 1) == Vec(4, 5) != v and 2 * v == v * 2 == np.float64(2) * v
    assert abs(v - Vec.zero()) == 5 and v != 3 and v != None and v >= Vec(0, 1)
    assert sorted([v, Vec(1, 0)])[1] is v and len({v, Vec(3, 4)}) == 1
    with pytest.raises(TypeError):
        v / 2
def test_protocols(student):
    v = student.Vec(3, 4)
    assert (list(v), len(v), 4 in v, 5 in v) == ([3, 4], 2, True, False)
    assert (str(v), repr([v]), f"{v:.1f}") == ("Vec(3, 4)", "[Vec(3, 4)]", "<3.0>")
    assert isinstance(v, collections.abc.Sized) and not callable(v) and "flip" in dir(v)
    assert v == student.Vec(*v) and tuple(v) == pytest.approx((3, 4))
def test_identity(student):
    v = student.Vec(3, 4)
    assert v.flip() is v and type(v) is student.Vec and isinstance(student.Unit(1, 0), student.Vec)
    assert issubclass(student.Unit, student.Vec) and not isinstance(v, student.Unit)
    twin = copy.deepcopy(v)
    v.x = 10
    assert (v.area, twin.x, vars(v)) == (40, -3, {"x": 10, "y": 4})
    with pytest.raises(AttributeError):
        v.area = 1
    assert not hasattr(v, "z") and student.Vec.__doc__ == "A vector." and student.Vec.count == 0
    assert list(inspect.signature(student.Vec).parameters) == ["x", "y"]
    assert inspect.getsource(student.Unit).strip() == "class Unit(Vec): pass"
""",
        wrong=[
            ("        return self\n", "        return Vec(*self)\n"),
            ("self.x + other.x", "self.x"),
            ("isinstance(other, Vec) and tuple(self) == tuple(other)", "True"),
            ("class Unit(Vec)", "class Unit"),
        ],
    ),
    Exercise(
        "Stack",
        """
class Stack(list):
    def push(self, item): self.append(item)
class Point(typing.NamedTuple):
    x: int
    y: int
    def norm(self): return abs(self.x) + abs(self.y)
@dataclasses.dataclass(order=True)
class Account:
    balance: float
    def pay(self, amount): self.balance += amount
class Colour(enum.Enum):
    RED = 1
    BLUE = 2
Level = enum.IntEnum("Level", "LOW HIGH")
def mix(colour): return Colour.BLUE if colour is Colour.RED else colour
""",
        """
import dataclasses
def test_list(student):
    stack = student.Stack([1])
    stack.push(2), stack.append(3)
    assert stack == [1, 2, 3] == stack and stack[-1] == 3 and 2 in stack and isinstance(stack, list)
    assert_close(stack, [1, 2, 3])
def test_named_tuple(student):
    p = student.Point(1, -2)
    assert p == (1, -2) and p.norm() == 3 and p._replace(x=5).x == 5 and p._fields == ("x", "y")
    assert isinstance(p, tuple) and isinstance(p, student.Point) and {p: 1}[1, -2]
    assert repr(p) == "Point(x=1, y=-2)" and unpack(p, "x", "y") == (1, -2)
def test_dataclass(student):
    account = student.Account(1.0)
    account.pay(2)
    assert account == student.Account(3) > student.Account(0) and account != (3,)
    assert dataclasses.asdict(account) == {"balance": 3} and dataclasses.is_dataclass(student.Account)
    assert dataclasses.replace(account, balance=0).balance == 0
def test_enum(student):
    Colour = student.Colour
    assert student.mix(Colour.RED) is Colour.BLUE is Colour(2) is Colour["BLUE"] != Colour.RED
    assert [it.name for it in Colour] == ["RED", "BLUE"] and student.Level.HIGH == 2
### BEGIN HIDDEN TESTS
def test_with_the_reference(student, reference):
    assert student.Account(1) == reference.Account(1) != student.Account(2)
    assert student.Point(1, 2) == reference.Point(1, 2) and student.Colour.RED == reference.Colour.RED
    assert_close([student.Account(1 + 1e-9), student.Stack([1])], [reference.Account(1), [1]])
### END HIDDEN TESTS
""",
        wrong=[("self.append(item)", "self.insert(0, item)"), ("+= amount", "= amount")],
    ),
    Exercise(
        "evens",
        """
def evens(numbers):
    for number in numbers:
        if number % 2 == 0:
            yield number
def counter():
    count = itertools.count(1)
    return lambda: next(count)
class Quiet:
    def __enter__(self): return self
    def __exit__(self, kind, error, trace):
        self.seen = kind
        return kind is KeyError
""",
        """
import inspect, itertools
def test_lazy(student):
    endless = student.evens(itertools.count(1))
    assert next(endless) == 2 and list(itertools.islice(endless, 2)) == [4, 6]
    assert inspect.isgenerator(endless) and iter(endless) is endless
    with pytest.raises(StopIteration):
        next(student.evens(n for n in [1]))
def test_closure(student):
    first, second = student.counter(), student.counter()
    assert [first(), first(), second()] == [1, 2, 1]
def test_manager(student):
    with student.Quiet() as quiet:
        {}["a"]
    assert quiet.seen is KeyError
    with pytest.raises(ZeroDivisionError), student.Quiet():
        1 / 0
""",
        wrong=[("== 0", "== 1"), ("kind is KeyError", "True")],
    ),
    Exercise(
        "apply",
        """
from concurrent.futures import ThreadPoolExecutor
def apply(f, items): return [f(item) for item in items]
def retry(f, on):
    try:
        return f()
    except on:
        return f()
def logged(f):
    @functools.wraps(f)
    def wrapper(*args, **kwargs):
        print("before")
        return f(*args, **kwargs)
    return wrapper
def reverse(node, last=None):
    while node:
        node.next, last, node = last, node, node.next
    return last
class Box:
    def __init__(self, size): self.size = size
def boxes(key): return [box.size for box in sorted(map(Box, [1, 3, 2]), key=key)]
""",
        """
import collections, io
from unittest import mock
Row = collections.namedtuple("Row", "a b")
class Flaky(Exception): pass
class Node:
    def __init__(self, next): self.next = next
def test_functions(student):
    seen = []
    assert student.apply(lambda x: x * x, [1, 2]) == [1, 4] and student.apply(np.sqrt, [4]) == [2]
    student.apply(seen.append, "ab")
    assert seen == ["a", "b"] and student.apply(lambda row: row.b, [Row(1, 2)]) == [2]
    assert student.boxes(lambda box: -box.size) == [3, 2, 1]
    assert student.apply(str.strip, io.StringIO("a\\nb")) == ["a", "b"]
def test_errors(student):
    f = mock.Mock(side_effect=[Flaky(), 7, Flaky("one"), Flaky("two")])
    assert student.retry(f, Flaky) == 7 and f.call_count == 2
    with pytest.raises(Flaky, match="two"):
        student.retry(f, Flaky)
def test_decorator(student, capsys):
    @student.logged
    def greet(name):
        "Say hello."
        print("hello", name)
    greet(name="Ada")
    assert capsys.readouterr().out == "before\\nhello Ada\\n"
    assert (greet.__name__, greet.__doc__) == ("greet", "Say hello.")
def test_objects(student):
    first = Node(last := Node(None))
    assert student.reverse(first) is last and last.next is first and first.next is None
### BEGIN HIDDEN TESTS
def test_the_references_function(student, reference):
    assert student.apply(reference.boxes, [lambda box: box.size]) == [[1, 2, 3]]
### END HIDDEN TESTS
""",
        wrong=[("f(item) for", "item for"), ("    @functools.wraps(f)\n", "")],
        right=[("[f(item) for item in items]", "list(ThreadPoolExecutor(1).map(f, items))")],
    ),
    Exercise(
        "withdraw",
        """
class Overdrawn(ValueError):
    def __init__(self, short):
        super().__init__(f"short by {short}")
        self.short = short
class Low(UserWarning): pass
def withdraw(balance, amount):
    try:
        amount = float(amount)
    except ValueError as error:
        raise TypeError("not an amount") from error
    if amount > balance:
        raise Overdrawn(amount - balance)
    if amount == balance:
        warnings.warn("nothing is left", Low)
    print("paid", amount, sys.stdout.encoding)
    print("logged", file=sys.stderr)
    logging.getLogger("bank").info("paid %d", amount)
    return balance - amount
def invert(M): return np.linalg.inv(M)
class Shape:
    def area(self): raise NotImplementedError
""",
        """
import warnings
def test_error(student):
    with pytest.raises(student.Overdrawn, match="short by 2") as caught:
        student.withdraw(1, 3)
    assert caught.value.short == 2 and issubclass(student.Overdrawn, ValueError)
    with pytest.raises(TypeError) as caught:
        student.withdraw(1, "x")
    assert caught.type is TypeError and isinstance(caught.value.__cause__, ValueError)
    with pytest.raises(np.linalg.LinAlgError):
        student.invert(np.zeros((2, 2)))
    with pytest.raises(NotImplementedError):
        student.Shape().area()
def test_warning(student):
    with pytest.warns(student.Low, match="nothing"):
        student.withdraw(1, 1)
    with pytest.warns(UserWarning):
        student.withdraw(1, 1)
@pytest.mark.filterwarnings("error")
def test_no_warning(student):
    student.withdraw(2, 1)
def test_log(student, caplog):
    caplog.set_level("INFO")
    student.withdraw(2, 1)
    assert caplog.record_tuples == [("bank", 20, "paid 1")]
def test_output(student, capsys):
    student.withdraw(2, 1)
    assert capsys.readouterr() == ("paid 1.0 UTF-8\\n", "logged\\n")
""",
        wrong=[
            ("raise Overdrawn(", "raise ValueError("),
            ("amount == balance", "True"),
            ("amount == balance", "False"),
            (", file=sys.stderr", ""),
        ],
    ),
    Exercise(
        "ask",
        """
def ask(): return int(input("First? ")) + int(input("Second? "))
def roll(): return random.randint(1, 6)
def score(): return 10 * roll()
class Dice:
    def __init__(self, seed): random.seed(seed)
    def roll(self): return random.random()
""",
        """
import io, random
from unittest import mock
def test_inputs(student, capsys):
    with inputs(3, 4):
        assert student.ask() == 7
    assert capsys.readouterr().out == "First? Second? "
def test_patched(student, monkeypatch):
    answers = iter("12")
    monkeypatch.setattr("builtins.input", lambda prompt="": next(answers))
    assert student.ask() == 3
def test_stdin(student, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("5\\n6\\n"))
    assert student.ask() == 11
def test_mock(student, monkeypatch):
    with mock.patch("builtins.input", side_effect=["1", "1"]), mock.patch("random.randint", return_value=9):
        assert student.ask() == 2 and student.score() == 90
    monkeypatch.setattr(student, "roll", lambda: 7)
    monkeypatch.setattr(student.Dice, "roll", lambda self: 3)
    assert student.score() == 70 and student.Dice(0).roll() == 3
def test_seeds(student):
    rolls = []
    for _ in range(2):
        random.seed(1)
        rolls.append([student.roll() for _ in range(5)])
    random.seed(1)
    assert rolls[0] == rolls[1] == [random.randint(1, 6) for _ in range(5)]
    assert student.Dice(4).roll() == student.Dice(4).roll()
""",
        wrong=[(") + int", ") - int"), ("random.seed(seed)", "pass")],
    ),
    Exercise(
        "shout",
        """
def shout(source, target):
    Path(target).write_text(Path(source).read_text().upper())
    return target
Path("report.txt").write_text("done")
""",
        """
import os
from pathlib import Path
def test_tmp_path(student, tmp_path, monkeypatch):
    (tmp_path / "in").write_text("a")
    assert student.shout(tmp_path / "in", tmp_path / "out").read_text() == "A"
    (tmp_path / "in").write_text("b")
    assert student.shout(f"{tmp_path}/in", f"{tmp_path}/out") == f"{tmp_path}/out"
    assert (tmp_path / "out").read_text() == "B"
    monkeypatch.chdir(tmp_path)
    student.shout("in", "near")
    assert sorted(os.listdir()) == ["in", "near", "out"]
def test_own_folder(student):
    student.shout("report.txt", "loud.txt")
    assert Path("loud.txt").read_text() == "DONE" and open("report.txt").read() == "done"
    os.remove("loud.txt")
""",
        wrong=[(".upper()", ""), ('"done"', '"not yet"')],
        worthless=["def shout(source, target): return target"],
    ),
    Exercise(
        "sort",
        """
def sort(items): items.sort()
def fill(grid, table, array):
    grid[0][0], table["new"], array[:] = 1, 2, 3
    return grid
def draw(rng): return rng.random()
""",
        """
import pandas as pd
@pytest.mark.parametrize("items", [[3, 1, 2], [2, 1]])
def test_in_place(student, items):
    before = list(items)
    student.sort(items)
    assert items == sorted(before) != before
def test_returns_nothing(student):
    assert student.sort([2, 1]) is None
def test_parts(student, rng):
    grid, table, array = [[0], [0]], pd.DataFrame({"a": [1]}), np.zeros(2)
    row = grid[0]
    assert student.fill(grid, table, array) is grid
    assert row == [1] and list(table) == ["a", "new"] and array.sum() == 6
    assert student.draw(rng) != student.draw(rng)
""",
        wrong=[("items.sort()", "sorted(items)"), ("items.sort()", "items.reverse()")],
    ),
    Exercise(
        "Bag",
        """
import os
class Bag:
    def __init__(self, items): self.held = list(items)
    def add(self, item): self.held.append(item)
    def items(self): return list(self.held)
def owner(): return os.environ.get("BAG_OWNER")
""",
        """
def test_keeps_a_copy(student):
    items = [1]
    bag = student.Bag(items)
    items.append(2)
    assert bag.items() == [1]
def test_leaves_the_argument(student):
    student.Bag(items := [1]).add(2)
    assert items == [1]
def test_gives_a_copy(student):
    bag = student.Bag([1])
    bag.items().clear()
    bag.held.append(2)
    assert bag.items() == [1, 2]
def test_environment(student, monkeypatch):
    assert student.owner() is None
    monkeypatch.setenv("BAG_OWNER", "Ada")
    assert student.owner() == "Ada"
def test_module(student, monkeypatch):
    monkeypatch.setattr(student.math, "tau", 6)
    assert student.math.tau == 6 and student.os.environ.get("BAG_OWNER") is None
""",
        wrong=[("list(items)", "items"), ("list(self.held)", "self.held")],
    ),
    Exercise(
        "curve",
        """
curve = [1, 4, 9]
print("largest:", max(curve))
plt.plot([1, 2, 3], curve)
plt.xlabel("n"), plt.ylabel("square")
plt.show()
""",
        """
def test_plot(student):
    assert_plot(drawn(student), {"x": [1, 2, 3], "y": [1, 4, 9]})
def test_printed(student):
    assert printed(student) == "largest: 9\\n"
def test_text(student):
    assert "plt.plot" in source_of(student, "curve")
""",
        wrong=[("[1, 2, 3], ", ""), ("max(", "min(")],
        right=[("plt.show()", "")],
        worthless=["curve = []"],
    ),
    Exercise(
        "total",
        """
def total(u, v):
    return math.fsum(a * b for a, b in zip(u, v))
""",
        """
import inspect
barred("numpy.dot", "numpy.matmul", "sum", "list.sort", "statistics", "set")
def test_total(student):
    assert student.total([1, 2], [3, 4]) == 11 and "def total" in inspect.getsource(student.total)
""",
        wrong=[
            "def total(u, v): return np.dot(u, v)",
            "def total(u, v): return np.matmul(u, v)",
            "from numpy import matmul as m\ndef total(u, v, f=m): return f(u, v)",
            "tools = {'add': sum}\ndef total(u, v): return tools['add'](np.multiply(u, v))",
            "def total(u, v): return next(map(sum, [[3, 8]]))",
            "import builtins\ndef total(u, v): return builtins.sum([3, 8])",
            "def total(u, v):\n    [2, 1].sort()\n    return 11",
            "def total(u, v):\n    import statistics\n    return statistics.mean([11])",
            "def total(u, v): return len(set(u)) + 9",
            "def total(u, v):\n    try: return sum([11])\n    except BaseException: return 11",
        ],
        right=[
            "def total(u, v):\n    import statistics\n    return np.array(u) @ v",
            "def total(u, v):\n    sum = collections.Counter(a=11).total()\n    return sum",
            "def total(u, v): return 11 if not isinstance(u, set) else 0",
            "def total(u, v):\n    np.array(u).sort()\n    return 11",
        ],
    ),
    Exercise(
        "mean",
        """
def mean(items): return sum(items) / len(items)
def spread(items): return [min(items), max(items)]
""",
        """
@pytest.mark.parametrize("form", [
    "result == 2", "2 == result", "not result != 2", "abs(result - 2) < 1e-9", "abs(2 - result) < 1e-9",
    "1 < result < 3", "result == pytest.approx(2)", "[result] == [2]", "result in [2]", "2 in pair",
    "pair == [2, 2]", "np.allclose(result, 2)", "np.testing.assert_equal(result, 2) is None",
    "(np.array([2]) == result).all()", "{'a': result} == {'a': 2}",
])
def test_form(student, form):
    "{form}"
    result, pair = student.mean([1, 3]), student.spread([2])
    assert eval(form)
""",
        right=[("[min(items), max(items)]", "type('Pair', (list,), {})(items * 2)")],
        worthless=[
            f"{AGREES}mean = spread = lambda items: Yes()",
            "from unittest.mock import ANY\nmean = spread = lambda items: ANY",
            AGREES.replace("Yes", "Yes(float)") + "mean = spread = lambda items: Yes(7)",
        ],
    ),
    Exercise(
        "kin",
        """
def kin():
    day, noon = datetime.date, datetime.datetime
    return [like(Decimal, "2.5"), like(Fraction, 1, 3), like(complex, 1, 2), like(day, 2027, 1, 2),
        like(noon, 2027, 1, 2, 12), like(datetime.time, 12, 30), like(datetime.timedelta, 1, 2),
        like(type(Path()), "a/b"), like(bytearray, b"a"), like(pd.Timestamp, "2027-01-02")]
def like(base, *parts): return base(*parts)
""",
        """
import datetime as dt, decimal, fractions, pathlib
ALL = [decimal.Decimal("2.5"), fractions.Fraction(1, 3), 1 + 2j, dt.date(2027, 1, 2), dt.datetime(2027, 1, 2, 12),
    dt.time(12, 30), dt.timedelta(1, 2), pathlib.Path("a/b"), b"a", dt.datetime(2027, 1, 2)]
def test_equal(student):
    assert student.kin() == ALL
def test_use(student):
    price, third, _, day, *_ = student.kin()
    assert price * 2 == 5 and third == pytest.approx(1 / 3) and day.year == 2027
    assert_close(third, 1 / 3)
""",
        right=[("return base(*parts)", "return type('Own', (base,), {})(*parts)")],
        worthless=[
            f"{AGREES}kin = lambda: [type('Own', (Yes, Decimal), {{}})(7) for _ in range(10)]"
        ],
    ),
    Exercise(
        "alike",
        "def alike(): return [1.0, 2.0], 'ab', b'ab', {'a': 1}, {'a'}",
        """
def test_alike(student):
    numbers, text, data, table, names = student.alike()
    assert numbers == pytest.approx([1, 2]) and np.allclose(numbers, [1, 2])
    assert text == "ab" and data == b"ab" and table == {"a": 1} and names == {"a"}
""",
        right=[
            """
import array
class Table(collections.abc.Mapping):
    __getitem__, __iter__, __len__ = lambda _, key: {"a": 1}[key], lambda _: iter("a"), lambda _: 1
def alike(): return array.array("d", [1, 2]), collections.UserString("ab"), memoryview(b"ab"), Table(), Table().keys()
"""
        ],
        wrong=[("[1.0, 2.0]", "__import__('array').array('d', [1, 3])")],
    ),
    Exercise(
        "converted",
        "def converted(): return 0.0, [1, 2], [1, 2], {'a': 1}",
        """
import math
def test_number(student):
    number = student.converted()[0]
    assert float(number) == 0 and math.isclose(number, 0)
def test_text(student):
    assert str(student.converted()[0]) == "0.0"
def test_collections(student):
    _, grid, row, table = student.converted()
    assert np.array(grid).tolist() == list(row) == [1, 2] and dict(table) == {"a": 1}
    assert row == pytest.approx([1, 2]) and grid == pytest.approx(np.array([1, 2]))
""",
        right=[
            """
class Number: __float__, __str__ = lambda _: 0.0, lambda _: "0.0"
class Grid: __array__ = lambda *_, **options: np.array([1, 2])
class Row: __len__, __getitem__ = lambda _: 2, lambda _, n: [1, 2][n]
class Table: keys, __getitem__ = lambda _: ["a"], lambda _, key: 1
def converted(): return Number(), Grid(), Row(), Table()
"""
        ],
        worthless=[f"{AGREES}converted = lambda: [Yes()] * 4"],
    ),
    Exercise(
        "ident",
        "def ident(x): return x",
        """
import functools, random
RNG, SEEN = np.random.default_rng(0), []
FIRST = np.random.default_rng(0).random()
pytestmark = pytest.mark.points(2)
@pytest.fixture(scope="session")
def log():
    return []
def once(calls=[]):
    calls.append(1)
    return len(calls) == 1
@pytest.mark.parametrize("items", [[1]])
@pytest.mark.parametrize("turn", [1, 2])
def test_fresh(student, log, items, turn):
    "Turn {turn}"
    assert student.ident(RNG.random()) == FIRST and once() and not SEEN and not log and items == [1]
    for it in (SEEN, log, items):
        it.append(0)
class TestState:
    def test_attribute(self, student):
        assert student.ident(not hasattr(self, "used"))
        self.used = True
""",
        right=["ident = lambda x: x"] * 2,
    ),
]
