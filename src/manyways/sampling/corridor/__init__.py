"""The corridor, which the default sampler, `alternatives` and `optimize` share.

Read `corridor` (two trees, with `via_kernels` and `links_kernels`), then `graph` (its acyclic graph, with `noise` and
`sweep_kernels`), and last `sampler`.
"""
