"""Where submitted code runs: the fork server, its confinement, and the judge's grip on both.

`process`, `warden`, `scratch` and `kernels` run in the judge. The rest runs in the notebook's own
Python environment, so it needs only the standard library, IPython and what `boot` brings along.
"""
