"""Contraction hierarchies. `building` and `contraction_kernels` make one, and `hierarchy` and `kernels` search it."""
