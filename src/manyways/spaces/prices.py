"""`Prices`: a sum along a route, in the parts that a search can add up step by step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from manyways.core.arrays import Flags, Floats
from manyways.core.tolerances import SLACK

if TYPE_CHECKING:
    from manyways.spaces.network import Network


class TurnKind(NamedTuple):
    """Turns of over `least` and up to `most` degrees: to the left if `side` is 1, to the right if -1, else either."""

    least: float
    most: float = 180.0
    side: int = 0

    def counts(self, angles: Floats) -> Flags:
        """An angle is NaN where there is no turn to make."""
        sharpness = self.side * angles if self.side else np.abs(angles)
        return np.asarray((sharpness > self.least + SLACK) & (sharpness <= self.most + SLACK))


@dataclass(frozen=True, eq=False)
class Prices:
    """Arrays are flat, with a value for each edge or cell. They add, and multiply by a number.

    Attributes:
        costs, scale: A step costs what it would in a space with these `costs`, times `scale`.
        items: A price for each edge or cell on the route, the cell that it starts in too.
        rises: Weights, each with the heights whose rises it prices.
        turns: Weights, each with the turns that it prices.
        table, turn_times: The weights of a graph's own table of turn costs, and of its table of turn times.
    """

    costs: Floats | None = None
    scale: float = 1.0
    items: Floats | None = None
    rises: tuple[tuple[float, Floats], ...] = ()
    turns: tuple[tuple[float, TurnKind], ...] = ()
    table: float = 0.0
    turn_times: float = 0.0

    def __add__(self, other: "Prices") -> "Prices":
        """If both have `costs`, they are the same ones."""
        having = [prices for prices in (self, other) if prices.costs is not None]
        items = [prices.items for prices in (self, other) if prices.items is not None]
        return Prices(
            having[0].costs if having else None,
            sum(prices.scale for prices in having),
            items[0] + items[1] if len(items) == 2 else next(iter(items), None),
            self.rises + other.rises,
            self.turns + other.turns,
            self.table + other.table,
            self.turn_times + other.turn_times,
        )

    def __mul__(self, weight: float) -> "Prices":
        return replace(
            self,
            scale=weight * self.scale,
            items=None if self.items is None else scaled(self.items, weight),
            rises=tuple((weight * own, heights) for own, heights in self.rises),
            turns=tuple((weight * own, kind) for own, kind in self.turns),
            table=weight * self.table,
            turn_times=weight * self.turn_times,
        )

    @property
    def is_nothing(self) -> bool:
        return (
            self.costs is None
            and self.items is None
            and not (self.rises or self.turns or self.table or self.turn_times)
        )

    def is_multiple_of(self, other: "Prices") -> bool:
        """As far as is plain to see. If so, `scale` is the factor."""
        if self.costs is not other.costs or self.table != self.scale * other.table or not self.scale:
            return False
        return not any(
            prices.items is not None or prices.rises or prices.turns or prices.turn_times for prices in (self, other)
        )

    def facts(self) -> list[Any]:
        """What `costs` and `scale` leave unsaid, for a fingerprint."""
        items = [] if self.items is None else [self.items]
        items += [np.array([self.turn_times])] if self.turn_times else []
        return [*items, *(fact for term in (*self.rises, *self.turns) for fact in term)]


class Pricing(NamedTuple):
    """One set of vertices and arcs, under several `Prices`."""

    amounts: Any  # for kernels, with the method `amount(row, tail, arc, head)`
    networks: Sequence["Network"]  # one for each row


def scaled(values: Floats, weight: float) -> Floats:
    """What is closed stays so, also at a weight of 0."""
    if weight == 1:
        return values
    return weight * values if weight else np.where(values < np.inf, 0.0, np.inf)
