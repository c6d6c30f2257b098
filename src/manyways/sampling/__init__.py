"""Many routes. Read `sample`, then `sampler`, which says what a sampler must do, and `softmax`, the shortest one.

`trip_sampler` joins legs, `collect` shares draws among threads and discards some, and `calibration` finds the
temperature. `each` draws for several starts or goals. A new sampler is one file here, and one line in
`sample.SAMPLERS`. `alternatives` picks a few routes.
"""
