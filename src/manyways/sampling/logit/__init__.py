"""The logit sampler. Read `sampler`, then `kernels`; `loops` is needed only under banned turns."""
