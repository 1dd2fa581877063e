"""Names the operation that a student's class lacks, from Python's own complaint.

The complaint only chooses among the words here, so a hint holds none of its text.
"""

import re
from collections.abc import Mapping

from autograder.checks.remote.handles import About

ORDER = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "@": "matmul", "/": "truediv", "//": "floordiv"}
ARITHMETIC |= {"%": "mod", "**": "pow", "<<": "lshift", ">>": "rshift", "divmod()": "divmod"}
ARITHMETIC |= {"&": "and", "|": "or", "^": "xor"}
# Python's words, with {} for the class; what the test did; and the method for that.
OF_ONE_OBJECT = [
    ("object of type '{}' has no len()", "`len`", "len"),
    ("'{}' object is not iterable", "iteration", "iter"),
    ("cannot unpack non-iterable {} object", "iteration", "iter"),
    ("'{}' object is not an iterator", "`next`", "next"),
    ("'{}' object is not reversible", "`reversed`", "reversed"),
    ("argument of type '{}' is not", "`in`", "contains"),
    ("'{}' object is not subscriptable", "indexing", "getitem"),
    ("'{}' object does not support item assignment", "assignment to an item", "setitem"),
    ("'{}' object doesn't support item deletion", "`del` of an item", "delitem"),
    ("'{}' object does not support item deletion", "`del` of an item", "delitem"),
    ("'{}' object is not callable", "calls", "call"),
    ("unhashable type: '{}'", "use in a set or as a key", "hash"),
    ("{}' object does not support the context manager", "`with`", "enter__` and `__exit"),
    ("bad operand type for unary -: '{}'", "a leading `-`", "neg"),
    ("bad operand type for unary +: '{}'", "a leading `+`", "pos"),
    ("bad operand type for unary ~: '{}'", "`~`", "invert"),
    ("bad operand type for abs(): '{}'", "`abs`", "abs"),
    ("type {} doesn't define __round__", "`round`", "round"),
    ("a string or a real number, not '{}'", "`float`", "float"),
    ("object or a real number, not '{}'", "`int`", "int"),
    ("unsupported format string passed to {}.", "a format", "format"),
]
OF_TWO = re.compile(
    r"(?:'(\S+)' not supported between instances of|unsupported operand type\(s\) for (\S+?)=?"
    r"(?: or pow\(\))?:) '(.*)' and '(.*)'"
)


def lacking(complaint: str, classes: Mapping[str, About]) -> str:
    """Return a hint if a TypeError's text is about one of these classes, and else nothing."""
    if found := OF_TWO.fullmatch(complaint):
        return _of_two(found[1] or found[2], classes.get(found[3]), classes.get(found[4]))
    for words, use, method in OF_ONE_OBJECT:
        if any(words.format(name) in complaint for name in classes):
            return f"Your class does not support {use}. That needs `__{method}__`."
    return ""


def _of_two(sign: str, left: About | None, right: About | None) -> str:
    it = left or right
    if it and sign in ORDER:
        method = ORDER[sign if left else sign.translate(str.maketrans("<>", "><"))]
        is_dataclass = it.fields and it.holds == "fields"
        other_way = ", or `@dataclass(order=True)`" if is_dataclass else ""
        return f"Your class does not support `{sign}`. That needs `__{method}__`{other_way}."
    if it and sign in ARITHMETIC:
        method = f"__{'' if left else 'r'}{ARITHMETIC[sign]}__"
        if method in it.methods:
            return f"Your class's `{method}` does not accept the other operand of `{sign}`."
        side = "" if left else " with its object on the right"
        return f"Your class does not support `{sign}`{side}. That needs `{method}`."
    return ""
