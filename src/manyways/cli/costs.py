"""`--cost`: the name of a column, a formula, or one and then the other."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from manyways.core.errors import InputError
from manyways.scores.parsing import parse
from manyways.scores.ready import Cost
from manyways.spaces.space import Space

# Not every text that parses: "free-flow", "min/km" and "Length (m)" are columns.
_FORMULA = re.compile(r"[+*]|/\s*[\d.]|\s-\s|^-|^[a-z_]+\(|^(left_|right_|u_)?turns$")


def read_with_costs(read: Callable[..., Space], texts: Sequence[str]) -> Space:
    """`read` takes the reader's `cost=`. In a formula, `cost` is what the map would cost without that formula."""
    match texts:
        case []:
            return read()
        case [name] if not _FORMULA.search(name):
            return read(cost=name)
        case [text]:
            return _by_column_or_formula(read, text)
        case [name, formula] if _FORMULA.search(formula):
            space = read(cost=name)
            with _blamed_on(formula):
                return space.with_costs(parse(formula))
    raise InputError('Give --cost once, or as a name and then a formula: --cost time --cost "cost + 30*turns".')


def _by_column_or_formula(read: Callable[..., Space], text: str) -> Space:
    try:
        space, unclear = read(), None
    except InputError as error:  # perhaps only for want of a cost column, which the formula may not need
        try:
            space, unclear = read(cost="steps"), error
        except InputError:
            raise error from None
    if text.casefold() in (str(name).casefold() for name in space.attrs):
        return read(cost=text)
    with _blamed_on(text):
        formula = parse(text)
        if unclear and any(isinstance(part, Cost) for part in formula.walk()):
            advice = f'write a column in its place, or give --cost NAME --cost "{text}"'
            raise InputError(f"Say what `cost` is: {advice}. {unclear}")
        return space.with_costs(formula)


@contextmanager
def _blamed_on(formula: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error).replace("mw.optimize", "`manyways best --score`")
        raise InputError(f"Cannot use --cost {formula!r}. {message}") from None
