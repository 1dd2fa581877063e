"""This course's settings. Any that is left out has its default."""

course_id = "my-course"
title = "My course"
timezone = "UTC"

# A due date is in the course's time zone: {"01-mean": {"due": "2027-03-05 17:00"}}
assignments = {"01-mean": {}}

# Late work loses `per_day` of its score for each day begun, and all of it after `cutoff_days`.
late = {"grace_minutes": 15, "per_day": 0.1, "cutoff_days": 5}

limits = {"cell_seconds": 30, "call_seconds": 10, "memory_mb": 2048}
