"""What an author does: start a course, prove and release an assignment, audit its checks."""
