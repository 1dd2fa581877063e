"""The only code that reads or writes `gradebook.db` and `attempts/`."""
