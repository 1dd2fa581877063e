"""The exception through which a check explains itself."""


class Failure(AssertionError):
    """A wrong answer, explained twice.

    `reason` may quote inputs and values, so students read it for visible tests only. `hint` is
    shown for hidden tests too: it holds no input, no expected value and no text that the
    student's code produced.
    """

    free: frozenset[str] = frozenset()  # what the comparison ignored: "order", "index", "wording"

    def __init__(self, reason: str, hint: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.hint = hint

    @classmethod
    def with_hint(cls, text: str) -> "Failure":
        """Return a failure whose reason is also its hint, so `text` must give nothing away."""
        return cls(text, text)


class Unanswered(Failure):
    """The answer is still its stub, so there is no mistake to look for."""
