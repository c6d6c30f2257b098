"""The best route by a score, and the front of two.

Read `optimize`, which hands what is ready to `exact/` and the rest to `learned/`, and then `pareto`. Both describe
their trip with a `query`, and keep what they have scored in a `history`.
"""
