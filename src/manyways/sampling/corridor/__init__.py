"""The corridor, which the default sampler, `alternatives` and `optimize` share.

Read `corridor` (two trees, with `via_kernels`, `links_kernels` and `thinning_kernels`), then `graph` (its acyclic
graph, with `chain_kernels`, `sweep_kernels`, `noise` and `noise_kernels`), and last `reduction` and `sampler`.
"""
