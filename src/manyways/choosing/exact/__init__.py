"""Ready scores, solved exactly as resource-constrained shortest path problems.

Read `problem` (a score as criteria), `kernels` and `labels` (the label-setting search), then `solver` (which searches
to run). `loops` keeps routes elementary, and `lagrangian` and `thresholds` bound hard problems.
`infeasible` explains a failure.
"""
