"""Where submitted code runs: the fork server, its confinement, and the judge's grip on both."""
