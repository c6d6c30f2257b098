"""Many routes. A new sampler is one file here, and one line in `sample.SAMPLERS`."""
