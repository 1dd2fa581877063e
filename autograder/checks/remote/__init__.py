"""`student` and `reference`: a notebook's names, reached by request and reply.

Every reply is untrusted. From a hidden test, a student may read only a `Failure`'s hint and an
`Origin`, so those are chosen here from fixed lists.
"""

from autograder.checks.remote.handles import Names
from autograder.checks.remote.link import Link

__all__ = ["Link", "Names"]
