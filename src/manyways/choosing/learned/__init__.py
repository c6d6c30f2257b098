"""Bayesian optimization over routes, for scores that are known only by their answers.

Read `search`, `proposer`, then `acquisition`. That fits the Gaussian process in `model` to `features`, and gets
candidates from `line_graph`, `repricing` and `splices`. `guide` puts the ready part of a score to use.
"""
