"""Draw many plausible routes on grids and graphs, judge each one whole, and see where they go."""

from importlib import import_module
from typing import TYPE_CHECKING

from manyways.process import forks as _forks  # noqa: F401  (its hooks must be set before any lazy import)

if TYPE_CHECKING:
    from manyways import plots as plots
    from manyways import scores as scores
    from manyways.choosing.loops.loops import loops as loops
    from manyways.choosing.optimize import optimize as optimize
    from manyways.choosing.pareto import pareto as pareto
    from manyways.core.errors import InputError as InputError
    from manyways.core.errors import ManywaysError as ManywaysError
    from manyways.core.errors import NoRouteError as NoRouteError
    from manyways.readers.grids.movingai import read_scenario as read_scenario
    from manyways.readers.read import read as read
    from manyways.readers.trips.trips import read_trips as read_trips
    from manyways.results.choice import Choice as Choice
    from manyways.results.field import Field as Field
    from manyways.results.flow_field import FlowField as FlowField
    from manyways.results.overlap import overlap as overlap
    from manyways.results.route import Route as Route
    from manyways.results.routes import Routes as Routes
    from manyways.results.trace.trace import Trace as Trace
    from manyways.sampling.alternatives import alternatives as alternatives
    from manyways.sampling.sample import sample as sample
    from manyways.scores.tree import batched as batched
    from manyways.search.k_shortest.yen import k_shortest as k_shortest
    from manyways.search.one_to_many.distances import corridor as corridor
    from manyways.search.one_to_many.distances import distances as distances
    from manyways.search.one_to_many.flow_field import flow_field as flow_field
    from manyways.search.one_to_many.matrix import matrix as matrix
    from manyways.search.shortest import shortest as shortest
    from manyways.spaces.graph.graph import Graph as Graph
    from manyways.spaces.grid.grid import Grid as Grid
    from manyways.spaces.places import XY as XY
    from manyways.spaces.places import AnyOf as AnyOf
    from manyways.spaces.places import Each as Each
    from manyways.spaces.places import LatLon as LatLon
    from manyways.spaces.places import Spot as Spot
    from manyways.spaces.space import Space as Space
    from manyways.studies.batch import batch as batch
    from manyways.studies.linkages import Linkages as Linkages
    from manyways.studies.linkages import linkages as linkages
    from manyways.studies.study import Study as Study
    from manyways.warmup.compiling import compile as compile
    from manyways.writers.save import save as save

__version__ = "0.2.0"

# Names load on first use, so that `manyways --help` does not wait for NumPy and Numba.
_HOMES = {
    "AnyOf": "spaces.places",
    "Each": "spaces.places",
    "Study": "studies.study",
    "batch": "studies.batch",
    "Linkages": "studies.linkages",
    "linkages": "studies.linkages",
    "matrix": "search.one_to_many.matrix",
    "Field": "results.field",
    "FlowField": "results.flow_field",
    "flow_field": "search.one_to_many.flow_field",
    "Graph": "spaces.graph.graph",
    "Grid": "spaces.grid.grid",
    "InputError": "core.errors",
    "LatLon": "spaces.places",
    "ManywaysError": "core.errors",
    "NoRouteError": "core.errors",
    "Route": "results.route",
    "Routes": "results.routes",
    "Space": "spaces.space",
    "Spot": "spaces.places",
    "Trace": "results.trace.trace",
    "XY": "spaces.places",
    "alternatives": "sampling.alternatives",
    "Choice": "results.choice",
    "batched": "scores.tree",
    "loops": "choosing.loops.loops",
    "optimize": "choosing.optimize",
    "pareto": "choosing.pareto",
    "compile": "warmup.compiling",
    "corridor": "search.one_to_many.distances",
    "k_shortest": "search.k_shortest.yen",
    "overlap": "results.overlap",
    "distances": "search.one_to_many.distances",
    "read": "readers.read",
    "read_scenario": "readers.grids.movingai",
    "read_trips": "readers.trips.trips",
    "save": "writers.save",
    "sample": "sampling.sample",
    "shortest": "search.shortest",
}
_SUBPACKAGES = ("plots", "scores")
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _SUBPACKAGES:
            return import_module(f"manyways.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'manyways' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"manyways.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES, "__version__"]
