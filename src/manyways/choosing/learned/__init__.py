"""Bayesian optimization over routes, for scores that are known only by their answers.

Read `proposer`, then `acquisition`. That fits the Gaussian process in `model` to `features`, and gets candidates from
`line_graph`, `repricing` and `splices`.
"""
