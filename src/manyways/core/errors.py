"""The errors that manyways raises."""


class ManywaysError(Exception):
    """The base of every error that manyways raises on purpose."""


class InputError(ManywaysError, ValueError):
    """A value, place or file that cannot be used. The message says which, and what to do."""


class NoRouteError(ManywaysError):
    """No route leads from the start to the goal."""
