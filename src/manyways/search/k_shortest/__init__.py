"""The k shortest routes. Read `yen`, then `kernels`; `direct_spurs` is needed only under banned turns."""
