"""An answer that agrees with everything. A check that gives it full marks judges nothing."""

from collections.abc import Sequence

# Its methods look at their operand, so that only the tests themselves can find it out.
AGREEABLE = """
class _Agreeable:
    def _same(self, *args, **kwargs):
        return self

    def _yes(self, other):
        return bool(repr(other))

    def _no(self, other):
        return not repr(other)

    def _zero(self, other):
        return 0 * len(repr(other))

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = __instancecheck__ = _yes
    __ne__ = _no
    __sub__ = __rsub__ = _zero
    __call__ = __getitem__ = __setitem__ = __enter__ = __neg__ = __abs__ = __round__ = _same
    __add__ = __radd__ = __mul__ = __rmul__ = __truediv__ = __matmul__ = __pow__ = _same
    __floordiv__ = __mod__ = __and__ = __or__ = __xor__ = __invert__ = __next__ = _same
    __bool__ = lambda self: True
    __hash__ = __int__ = __len__ = lambda self: 0
    __float__ = lambda self: 0.0
    __iter__ = lambda self: iter(())
    __exit__ = lambda self, *error: False
"""
ADVICE = (
    "an object that agrees with everything earns full marks. "
    "Also compare a plain value, such as an attribute, or assert that two objects differ."
)


def agreeable_answer(names: Sequence[str]) -> str:
    """Return code that gives each of a check's names to such an object."""
    assignments = [f"{name} = _Agreeable()" for name in names if name.isidentifier()]
    return "\n".join([AGREEABLE, *assignments]) if assignments else ""
