"""Exercises 5 and 6. The notebook describes and checks them."""


class DockFull(Exception):
    """There is no room for another bike."""


class Dock:
    """A rack that holds at most `capacity` bikes. A new one is empty."""

    def __init__(self, capacity):
        ### BEGIN SOLUTION
        self.capacity = capacity
        self.bikes = []
        ### END SOLUTION

    def park(self, bike):
        """Add a bike. If there is no room, raise DockFull and change nothing."""
        ### BEGIN SOLUTION
        if len(self.bikes) == self.capacity:
            raise DockFull(f"no room for {bike}")
        self.bikes.append(bike)
        ### END SOLUTION

    def take(self):
        """Remove and return the bike that has waited longest, or None if there is none."""
        ### BEGIN SOLUTION
        return self.bikes.pop(0) if self.bikes else None
        ### END SOLUTION

    def __len__(self):
        """Return how many bikes are parked."""
        ### BEGIN SOLUTION
        return len(self.bikes)
        ### END SOLUTION


def gaps(times):
    """Yield the time from each of `times` to the next."""
    ### BEGIN SOLUTION
    previous = None
    for time in times:
        if previous is not None:
            yield time - previous
        previous = time
    ### END SOLUTION
