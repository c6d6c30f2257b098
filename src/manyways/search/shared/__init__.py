"""One shortest-path tree for all trips that have an end in common. Read `tree`."""
