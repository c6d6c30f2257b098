"""What searches and samplers return. Read `route`, `routes`, `choice` and `field`.

`evaluation` calls scores, `overlap` compares routes, `dominance` finds Pareto fronts, and `output` reaches the writers.
"""
