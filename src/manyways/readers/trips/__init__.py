"""Origin-destination pairs and their demand. Read `trips`, then the formats: `trip_table` and `tntp_trips`."""
