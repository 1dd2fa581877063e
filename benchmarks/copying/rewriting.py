"""Ways to write the same code differently. Honest students and copiers both use them."""

import ast
import copy
import re

# Each pair means the same. A, B and C stand for any expression.
IDIOMS = [
    *((f"np.{it}(A)", f"A.{it}()") for it in ("sum", "mean", "min", "max", "argmin", "copy")),
    *(
        (f"A.{it}(axis=B)", other)
        for it in ("sum", "mean", "min", "max", "argmin", "std")
        for other in (f"A.{it}(B)", f"np.{it}(A, axis=B)")
    ),
    ("A @ B", "np.dot(A, B)"),
    ("A @ B", "A.dot(B)"),
    ("A.T", "np.transpose(A)"),
    ("len(A)", "A.shape[0]"),
    ("A ** 2", "np.square(A)"),
    ("np.sqrt(A)", "A ** 0.5"),
    ("A[:, None]", "A[:, np.newaxis]"),
    ("A[:, None]", "A[:, None, :]"),
    ("A.astype(float)", "np.array(A, dtype=float)"),
    ("A[::-1]", "np.flip(A, axis=0)"),
    ("A == B", "B == A"),
    ("A * B", "B * A"),
    ("np.any(A)", "A.any()"),
    ("np.abs(A)", "abs(A)"),
]
IDIOMS += [(b, a) for a, b in IDIOMS if a != "A == B" and a != "A * B"]
_PARSED = [[ast.parse(it, mode="eval").body for it in pair] for pair in IDIOMS]
_NAMES = """result out res tmp temp diff d dist dists distances values vals vecs mu mean
centered Xc X_c data arr total n N m i idx ans output A M sq new current count mask best"""
_STEMS = "my the new old cur final tmp all each sq row col point center mat vec num val sum"
COMMON_NAMES, STEMS = _NAMES.split(), _STEMS.split()


def _fits(pattern, node, bound):
    if isinstance(pattern, ast.Name) and pattern.id in ("A", "B", "C"):
        bound[pattern.id] = node
        return isinstance(node, ast.expr) and getattr(node, "id", "") != "np"
    if isinstance(pattern, list):
        same = isinstance(node, list) and len(node) == len(pattern)
        return same and all(_fits(a, b, bound) for a, b in zip(pattern, node, strict=True))
    if not isinstance(pattern, ast.AST):
        return pattern == node
    fields = (it for it in pattern._fields if it != "kind")
    return type(pattern) is type(node) and all(
        _fits(getattr(pattern, it), getattr(node, it), bound) for it in fields
    )


class _Visitor(ast.NodeTransformer):
    def __init__(self, change):
        self.change = change

    def visit(self, node):
        return self.change(self.generic_visit(node))


def with_idioms(tree, chance, likings):
    """`likings` has the probability of each rewriting in `IDIOMS`."""

    def change(node):
        for (pattern, other), liking in zip(_PARSED, likings, strict=True):
            bound = {}
            fits = type(node) is type(pattern) and _fits(pattern, node, bound)
            if fits and chance.random() < liking:
                fill = _Visitor(lambda it, by=bound: by.get(getattr(it, "id", ""), it))
                return fill.visit(copy.deepcopy(other))
        return node

    _Visitor(change).visit(tree)


def blocks(tree):
    """Return each list of statements inside a function."""
    kinds = (ast.FunctionDef, ast.For, ast.If, ast.While)
    return [node.body for node in ast.walk(tree) if isinstance(node, kinds)]


def start_of(block):
    """Return the first place after any docstring."""
    return int(isinstance(getattr(block[0], "value", None), ast.Constant))


def names(tree, context):
    nodes = (it for it in ast.walk(tree) if isinstance(it, ast.Name))
    return {it.id for it in nodes if isinstance(it.ctx, context)}


def new_name(chance, taken, odd):
    while True:
        name = chance.choices(COMMON_NAMES, [1 / (n + 2) for n in range(len(COMMON_NAMES))])[0]
        if chance.random() < odd:
            name = chance.choice(["{}_{}", "{1}_{0}", "{}{}"]).format(chance.choice(STEMS), name)
        if name not in taken:
            taken.add(name)
            return name


def _taken(tree):
    return names(tree, ast.expr_context) | {it.arg for it in ast.walk(tree) if type(it) is ast.arg}


def rename(tree, chance, share, odd):
    for function in (it for it in tree.body if isinstance(it, ast.FunctionDef)):
        taken = _taken(function)
        given = {it.arg for it in ast.walk(function) if isinstance(it, ast.arg)}
        own = [it for it in sorted(names(function, ast.Store) - given) if chance.random() < share]
        renamed = {it: new_name(chance, taken, odd) for it in own}
        for node in ast.walk(function):
            if isinstance(node, ast.Name):
                node.id = renamed.get(node.id, node.id)


def in_steps(tree, chance, share, odd):
    """Give names to parts of long expressions, and to results."""
    taken = _taken(tree)
    scopes = (ast.ListComp, ast.GeneratorExp, ast.DictComp, ast.Lambda, ast.IfExp)
    for block in blocks(tree):
        for statement in list(block):
            simple = isinstance(statement, (ast.Assign, ast.Return)) and statement.value
            if not simple or any(isinstance(it, scopes) for it in ast.walk(statement)):
                continue

            def change(node, block=block, statement=statement):
                is_whole = node is statement.value and isinstance(statement, ast.Assign)
                is_part = isinstance(node, (ast.BinOp, ast.Call)) and not is_whole
                if not is_part or chance.random() >= share:
                    return node
                name = new_name(chance, taken, odd)
                step = ast.Assign([ast.Name(name, ast.Store())], node, lineno=0)
                block.insert(block.index(statement), step)
                return ast.Name(name, ast.Load())

            statement.value = _Visitor(change).visit(statement.value)


def with_lines(tree, chance, lines):
    """Put each of these statements somewhere into a function."""
    for line in lines if blocks(tree) else ():
        block = chance.choice(blocks(tree))
        place = chance.randint(min(start_of(block), len(block) - 1), len(block) - 1)
        block.insert(max(place, start_of(block)), ast.parse(line).body[0])


def reorder(tree, chance):
    """Swap neighbouring statements that do not depend on each other, and keyword arguments."""
    for block in blocks(tree):
        for _ in range(3 * len(block)):
            n = chance.randrange(len(block))
            if start_of(block) <= n < len(block) - 1 and _independent(*block[n : n + 2]):
                block[n], block[n + 1] = block[n + 1], block[n]
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            chance.shuffle(node.keywords)


def _independent(one, other):
    if not all(isinstance(it, (ast.Assign, ast.Expr)) for it in (one, other)):
        return False
    pairs = (one, other), (other, one)
    return not any(names(a, ast.Store) & names(b, ast.expr_context) for a, b in pairs)


def with_comments(text, chance, comments):
    rows = text.split("\n")
    start = max((n + 1 for n, row in enumerate(rows) if '"""' in row), default=0)
    for comment in comments:
        place = chance.randrange(min(start, len(rows) - 1), len(rows))
        rows.insert(place, f"{re.match(' *', rows[place])[0]}# {comment}")
    return "\n".join(rows)
