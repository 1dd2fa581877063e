"""This course's settings. docs/settings.md describes each one."""

course_id = "unsupervised"
title = "Unsupervised learning"
timezone = "Europe/London"

assignments = {
    "01-pca": {"due": "2027-10-08 17:00"},
    "02-kmeans": {"due": "2027-10-22 17:00"},
    "03-svd": {"due": "2027-11-05 17:00"},
    "04-airfoils": {"due": "2027-11-19 17:00"},
    "05-factorizations": {"due": "2027-12-03 17:00"},
    "06-manifolds": {"due": "2027-12-17 17:00"},
}

late = {"grace_minutes": 15, "per_day": 0.1, "cutoff_days": 5}

limits = {
    "cell_seconds": 30,
    "call_seconds": 10,
    "notebook_seconds": 600,
    "memory_mb": 2048,
    "disk_mb": 256,
    "files": 5000,
    "processes": 64,
    "output_kb": 100,
    "figures": 100,
    "submission_mb": 100,
}
