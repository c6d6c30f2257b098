"""The `manyways` program: how every command starts and ends."""

import sys
import warnings
from collections import Counter
from typing import Any

import click

import manyways as mw
from manyways.cli import terminal

NO_ROUTE, BAD_INPUT, INTERRUPTED = 1, 2, 130


class _Command(click.Command):
    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        """Left to itself, click keeps the last of a repeated option."""
        typed = self.make_parser(context).parse_args(list(args))[2]
        for option, count in Counter(typed).items():
            if count > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                raise mw.InputError(f"{context.info_name} takes one {max(option.opts, key=len)}, not {count}.")
        return super().parse_args(context, args)

    def invoke(self, context: click.Context) -> Any:
        from manyways.core.compiler import on_first_compile

        on_first_compile(lambda: terminal.note("Compiling for this machine. It takes some seconds, and happens once."))
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: terminal.note(f"Warning: {message}")
            return super().invoke(context)


class _Group(click.Group):
    """Ends each failure with one message and its exit status."""

    command_class = _Command

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except mw.ManywaysError as error:
            terminal.note(f"Error: {error}")
            sys.exit(NO_ROUTE if isinstance(error, mw.NoRouteError) else BAD_INPUT)
        except MemoryError:
            terminal.note("Error: Out of memory. Ask for fewer routes, or use a smaller map.")
            sys.exit(BAD_INPUT)
        except KeyboardInterrupt:
            terminal.note("Interrupted.")
            sys.exit(INTERRUPTED)

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(mw.__version__, prog_name="manyways")
def main() -> None:
    """Draw many plausible routes on grids and graphs, judge each one whole, and see where they go.

    Start with `manyways demo`. The exit status is 1 if there is no route, and 2 for bad input.
    """
