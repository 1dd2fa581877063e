"""The course's site. `app.py` lists its parts, and `guard.py` stands before every route."""
