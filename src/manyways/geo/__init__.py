"""Where things are. Read `projection`, then `coordinates` (nodes), `georeference` (cells), `shapes`, `headings`."""
