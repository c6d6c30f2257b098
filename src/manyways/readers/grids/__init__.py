"""Grids in plain files. Read `npy`, the simplest reader, then `characters`, which `movingai` and `maze` share."""
