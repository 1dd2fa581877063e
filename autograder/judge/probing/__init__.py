"""Compares an answer with the solution on inputs that are varied from those of the author's tests.

`recording` sees what the tests call, and `freedoms` what they leave free in the results.
`variations` makes new inputs, and `contract` keeps those that are like the author's. `oracle` keeps
those with one right result, and `search` finds the smallest on which an answer gives another.
`writing` makes a test of it. docs/probing.md gives the rules.
"""
