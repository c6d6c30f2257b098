"""The command line. Each command imports the library only when it runs, so that `--help` is instant.

Read `commands`, then `options`, `output` and `app`. The other files each serve one option or command.
"""

from manyways.cli import commands
from manyways.cli.app import main

__all__ = ["commands", "main"]
