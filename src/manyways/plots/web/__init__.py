"""A result as a web page, in Bokeh. Read `page`, then `maps`."""
