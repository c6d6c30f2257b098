"""The noise of the corridor sampler: log-normal factors on costs, smooth at several scales."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Array, Ids, Ints
from manyways.sampling.corridor.links_kernels import CROWDING_LEVELS, Links
from manyways.sampling.corridor.noise_kernels import Bumps, grow_regions, lay_bumps, list_borders
from manyways.sampling.corridor.sweep_kernels import GROUP, TABLE_BITS, Noise


class Kind(NamedTuple):
    """How strongly one kind of draw changes costs, at the default temperature."""

    regions: float  # the standard deviation of a region's log factor
    edges: float  # and of an edge's own, on graphs alone: on a grid it would look like jitter
    crowding: float  # the most that is added to the factor of an edge that many routes would take


# They take turns. No one kind serves every score: gentle draws keep straight, rough ones find local gains, and on a
# network with one trunk road only a toll on it brings other ways up. The `choosing` benchmark measures the mix.
KINDS = (Kind(0.2, 0.01, 0.0), Kind(0.35, 0.02, 1.8), Kind(0.62, 0.08, 0.7), Kind(0.42, 0.3, 0.9))
_GRID_REGIONS, _GRID_FINEST = 0.55, 0.3  # grids have one kind, whose smallest bumps are low
_SPREAD = 0.35  # the standard deviation of the log of a draw's strength
_GENTLEST, _STRONGEST = 0.01, 3.5  # times the default strength: float32 resolves no less, and more is all discarded

_VISITS_PER_REGION, _FEWEST_REGIONS, _MOST_REGIONS = 32, 64, 1024
_BUMP_COUNTS = (6, 24, 96)  # of each size; the smallest are the regions themselves
_BUMP_COVER = 3.7  # how many bumps of one size lie over a region

_LENGTH = (1 << TABLE_BITS) + 2 * GROUP
_NORMAL, _EDGE_NORMAL, _STRENGTH_NORMAL = np.random.default_rng(0).standard_normal((3, _LENGTH), np.float32)
_REGIONS, _EDGES, _CROWDING = np.tile(np.array(KINDS, np.float32).T, _LENGTH // len(KINDS))
_SPREAD_FACTOR = np.exp(_SPREAD * _STRENGTH_NORMAL)
_TOLLS = np.linspace(0, 1, CROWDING_LEVELS, dtype=np.float32)[:, None] * _CROWDING


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """Tables of random numbers at the default temperature, from which each draw takes its own."""

    finest: float  # the height of the smallest bumps
    strengths: Array  # of whole draws
    tolls: Array  # a row for each level of crowding
    step_logs: Array


ROUGH = NoiseModel(1.0, _REGIONS * _SPREAD_FACTOR, _TOLLS, _EDGES * _EDGE_NORMAL)
SMOOTH = NoiseModel(_GRID_FINEST, _GRID_REGIONS * _SPREAD_FACTOR, _TOLLS[:1], np.zeros(_LENGTH, np.float32))


def make_noise(
    model: NoiseModel, links: Links, keys: Ids, crowding: Array, temperature: float, key: np.uint64
) -> Noise:
    region, bumps = _lay_out(links, model.finest, np.random.default_rng(key))
    strength = max(_STRONGEST / (1 + (_STRONGEST - 1) * 0.5 / temperature), _GENTLEST)
    draw_strength, step_factor = _tables(model, strength)
    return Noise(region, bumps, _NORMAL, draw_strength, keys, crowding, step_factor)


@lru_cache(8)
def _tables(model: NoiseModel, strength: float) -> tuple[Array, Array]:
    return strength * model.strengths, (1 + min(strength, 1) * model.tolls) * np.exp(strength * model.step_logs)


def region_count(visits: int) -> int:
    return min(visits, max(_FEWEST_REGIONS, min(visits // _VISITS_PER_REGION, _MOST_REGIONS)))


def _lay_out(links: Links, finest: float, random: np.random.Generator) -> tuple[Array, Bumps]:
    visits = len(links.first) - 1
    regions, region = region_count(visits), np.empty(visits, np.uint16)
    seeds = _one_in_each_share((regions,), visits, random)
    seeds[0] = 0
    grow_regions(links, seeds, region, np.empty(visits, np.uint32))
    neighbors, degree = np.zeros((regions, regions), np.uint16), np.zeros(regions, np.uint32)
    list_borders(links, region, neighbors, degree)

    counts = tuple(count for count in _BUMP_COUNTS if count < regions)
    centres = _one_in_each_share((*counts, regions), regions, random)
    sizes = np.array([*(_BUMP_COVER * regions / count for count in counts), 1.0]).repeat([*counts, regions])
    room = regions * (sum(counts) + 1)
    bumps = Bumps(np.zeros(len(centres) + 1, np.uint32), np.empty(room, np.uint32), np.empty(room, np.float32))
    lay_bumps(neighbors, degree, centres, sizes, finest, bumps, np.empty(regions, np.uint32), np.empty(regions))
    return region, bumps


def _one_in_each_share(counts: tuple[int, ...], among: int, random: np.random.Generator) -> Ints:
    """For each count in turn, a random number from each of that many equal shares of `range(among)`."""
    share, count = _shares(counts)
    first = share * among // count
    return np.asarray(first + random.random(len(first)) * ((share + 1) * among // count - first), np.int64)


@lru_cache(_MOST_REGIONS)
def _shares(counts: tuple[int, ...]) -> tuple[Ints, Ints]:
    return np.concatenate([np.arange(count) for count in counts]), np.repeat(counts, counts)
