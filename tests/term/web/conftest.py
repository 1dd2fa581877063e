import pytest
from class_site import ROSTER, SETTINGS, ClassSite
from classroom import LAB


@pytest.fixture
def site(room):
    """A published assignment that is not yet due, with four students and three staff."""
    room.configure(SETTINGS)
    room.roster(ROSTER)
    room.run("publish", LAB)
    with ClassSite(room) as opened:
        yield opened
