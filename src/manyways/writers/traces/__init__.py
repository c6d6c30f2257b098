"""The formats that play a search."""
