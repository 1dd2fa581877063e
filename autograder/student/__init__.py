"""What a student does: fetch an assignment, check it, and hand it in."""
