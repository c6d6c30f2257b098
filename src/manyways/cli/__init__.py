"""The command line. Each command imports the library only when it runs, so that `--help` is instant."""

from manyways.cli.commands import main

__all__ = ["main"]
