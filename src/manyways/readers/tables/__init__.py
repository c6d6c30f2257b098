"""Tables (CSV, Excel, Parquet), and the graphs that they list.

From a file to typed columns: read `table`, then `delimited`, `workbook` and `cells`.
From columns to a graph: read `edge_table`, then `columns` (which is which), `links` and `one_way` (costs and
directions), `node_table` and `geometry_column`.
"""
