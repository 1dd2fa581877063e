"""One submission in, one result out. `judge.py` follows a submission from top to bottom."""
