"""Patches: the areas of a map that a mask, polygons or a raster of labels stand for."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Flags, Ids
from manyways.core.errors import InputError, needing_extras
from manyways.geo.coordinates import wrapped
from manyways.geo.georeference import Georeference
from manyways.geo.projection import as_crs, is_geographic, transformed
from manyways.process.lazy import cached_property
from manyways.spaces.grid.grid import Grid
from manyways.spaces.places import UNNAMED
from manyways.spaces.space import Space

_MOST_LISTED = 12  # labels in a message
_POINTS_AT_ONCE = 1 << 18


class Patches(ABC):
    """Some areas, each with a label."""

    sources: tuple[Path, ...] = ()

    @classmethod
    def of(cls, given: Any, field: str | None = None) -> "Patches":
        """From a file, a `Grid` or an array of labels, a layer of polygons, or a mapping from label to polygons."""
        if isinstance(given, str | PathLike):
            return cls.from_file(given, field)
        if _is_geometry(given):
            return Polygons.in_layer(given, field)
        if field is not None:
            raise InputError("field names a column of a layer of polygons, and these patches have no columns.")
        if isinstance(given, Patches):
            return given
        if isinstance(given, Mapping):
            return Polygons(dict(given))
        if isinstance(given, Grid):
            return Labels(given.costs, given.georeference, given.crs)
        return Labels(given)

    @classmethod
    def from_file(cls, path: str | PathLike[str], field: str | None) -> "Patches":
        from manyways.readers.patches import read_patches

        return read_patches(path, field)

    @property
    @abstractmethod
    def labels(self) -> list[Any]: ...

    @abstractmethod
    def covered(self, space: Space, label: Hashable) -> Flags:
        """A mask of one patch, or with `None`, of all."""

    @abstractmethod
    def each_in(self, space: Space) -> dict[Any, Ids]:
        """By label, the open places of each, which may be none."""

    def checked(self, label: Hashable) -> Any:
        """Its own form of a label, which may have been typed as text."""
        if not isinstance(label, Hashable):
            raise InputError("label takes one value. For several patches, give a mask: np.isin(patches, labels).")
        for own in self.labels:
            if own == label or str(own) == str(label):
                return own
        listed = ", ".join(map(repr, self.labels[:_MOST_LISTED])) + " and more" * (len(self.labels) > _MOST_LISTED)
        raise InputError(f"There is no patch {label!r}. The labels are: {listed or 'none'}.")


class Labels(Patches):
    """A raster or an array in which each patch has a whole number. 0, what is below it and no data are no patch."""

    def __init__(self, values: Any, where: Georeference | None = None, crs: str | None = None) -> None:
        try:
            values = np.ma.asanyarray(values)
        except ValueError:
            raise InputError("The rows of an array of patches must all have the same length.") from None
        if values.dtype.kind not in "biuf" or not values.ndim:
            raise InputError(
                "Patches must be an array of whole numbers, a Grid, polygons or a file, "
                f"not values of type {values.dtype}."
            )
        values = values.filled(0)
        if values.dtype.kind == "f":
            values = np.where(np.isfinite(values), values, 0).clip(min=0)
            if (highest := values.max(initial=0)) > 2**53:
                raise InputError(f"{highest:g} is too large for a patch's label. If it means no data, make it 0.")
            if len(broken := values[values % 1 != 0]):
                raise InputError(f"The labels of patches are whole numbers, but one is {broken[0]:g}.")
        is_mask = values.dtype == np.bool_
        self._values: Array = (
            values.copy() if is_mask else values.clip(min=0).astype(np.min_scalar_type(int(values.max(initial=0))))
        )
        self._where = where
        self._crs = None if crs is None else as_crs(crs)

    @cached_property
    def labels(self) -> list[Any]:
        return list(map(int, np.unique(self._values[self._values > 0])))

    def covered(self, space: Space, label: Hashable) -> Flags:
        values = self._on(space)
        return np.asarray(values > 0 if label is None else values == label)

    def each_in(self, space: Space) -> dict[Any, Ids]:
        values = self._on(space).ravel()
        inside = _positions((values > 0) & space.open_places().ravel())
        inside = inside[values[inside].argsort(kind="stable")]
        labels = self.labels
        return dict(zip(labels, np.split(inside, values[inside].searchsorted(labels[1:])), strict=False))

    def _on(self, space: Space) -> Array:
        """The label at each node, or at the centre of each cell."""
        values, where, own = self._values, self._where, getattr(space, "georeference", None)
        if where is None or where.transform is None or (own is not None and own.transform is None):
            if values.shape != space.shape:
                cause = "" if where is None else " One of the two does not say where its cells are."
                kind = "mask" if values.dtype == np.bool_ else "raster of patches"
                raise InputError(f"The {kind} has shape {values.shape}, but the map needs {space.shape}.{cause}")
            return values
        is_aligned = own is not None and (own.transform, own.shape) == (where.transform, where.shape)
        if is_aligned and (self._crs == space.crs or None in (self._crs, space.crs)):
            return values
        if self._crs is not None and space.crs is None:
            raise InputError(
                f"The patches are in {self._crs:.60}, but this map is not placed on the Earth. Read it with crs=."
            )
        count = int(np.prod(space.shape))
        found = np.zeros(count, values.dtype)
        for begin in range(0, count, _POINTS_AT_ONCE):
            xy = space.xy_at(np.arange(begin, min(begin + _POINTS_AT_ONCE, count), dtype=np.uint32))
            xy = xy if self._crs is None else transformed(xy, str(space.crs), self._crs)
            with np.errstate(invalid="ignore"):  # a projection may fail far from its map
                if self._crs is not None and is_geographic(self._crs):  # longitudes may run from -180 or from 0
                    xy = np.column_stack([wrapped(xy[:, 0], where.bounds()[0, 0]), xy[:, 1]])
                cells = np.floor(where.cells_of(xy) + 0.5)
            rows = np.flatnonzero(np.all((cells >= 0) & (cells < values.shape), axis=1))
            found[begin + rows] = values[tuple(cells[rows].astype(np.int64).T)]
        return found.reshape(space.shape)


class Polygons(Patches):
    """A patch has the nodes in it, or the cells whose centre is. If that is no cell, it has those that it touches."""

    def __init__(self, by_label: dict[Any, Any]) -> None:
        self._by_label = by_label

    @classmethod
    def in_layer(cls, layer: Any, field: str | None) -> "Polygons":
        with needing_extras("An area"):
            from manyways.geo.areas import features_of

        return cls.of_features(*features_of(layer), field)

    @classmethod
    def of_features(cls, shapes: list[Any], columns: Mapping[str, list[Any]], field: str | None) -> "Polygons":
        """Features with the same label are one patch."""
        if field is not None and field not in columns:
            raise InputError(f"The layer has no field {field!r}. It has: {', '.join(map(repr, columns)) or 'none'}.")
        field = field or next((name for name in columns if name.lower() == "id"), None)
        by_label: dict[Any, list[Any]] = {}
        for number, shape in enumerate(shapes, 1):
            label = number if field is None else columns[field][number - 1]
            if not isinstance(label, str | int | float) or label != label:
                raise InputError(f"Feature {number} has no label: its {field!r} is {label!r}.")
            by_label.setdefault(int(label) if isinstance(label, float) and label.is_integer() else label, []).append(
                shape
            )
        return cls(by_label)

    @property
    def labels(self) -> list[Any]:
        return list(self._by_label)

    def covered(self, space: Space, label: Hashable) -> Flags:
        with needing_extras("An area"):
            from manyways.spaces.areas import places_in

        return places_in(list(self._by_label.values()) if label is None else self._by_label[label], space)

    def each_in(self, space: Space) -> dict[Any, Ids]:
        with needing_extras("An area"):
            from manyways.spaces.areas import OffTheMapError

        found, is_open = {}, space.open_places()
        for label in self.labels:
            try:
                found[label] = _positions(self.covered(space, label) & is_open)
            except OffTheMapError:
                found[label] = np.empty(0, np.uint32)
        if not any(map(len, found.values())):
            self.covered(space, None)  # if all miss the map, it says why
        return found


class Area(NamedTuple):
    """One of some patches, or without a label, all of them."""

    patches: Patches
    label: Hashable = None

    @property
    def name(self) -> str:
        files = "".join(f" of {path.name}" for path in self.patches.sources[:1])
        return (UNNAMED if self.label is None else f"patch {self.label}") + files

    def indices_in(self, space: Space, role: str) -> Ids:
        covered = self.patches.covered(space, self.label)
        if not covered.any():
            raise InputError(
                f"AnyOf needs at least one {role}, but {self.name} holds no {space.place_kind} of the map. "
                "Check that it lies on the map, in the reference system that you mean, and is not too small for it."
            )
        if not len(found := _positions(covered & space.open_places())):
            raise InputError(f"AnyOf needs at least one {role} that is open, but all of {self.name} is blocked.")
        return found


def area_in(given: Any, label: Hashable, field: str | None) -> Area | None:
    """What `AnyOf` was given, unless that is a list of places."""
    if label is not None:
        patches = Patches.of(given, field)
        return Area(patches, patches.checked(label))
    if field is not None:
        raise InputError("field says where to look for a label, so give label= too.")
    if isinstance(given, PathLike | Grid) or (isinstance(given, str) and Path(given).suffix):
        return Area(Patches.of(given))
    if _is_geometry(given):
        return Area(Polygons({1: given}))
    if hasattr(given, "__array__"):
        array = np.asanyarray(given)
        if array.dtype == np.bool_:
            return Area(Labels(array))
        if array.ndim == 2 and array.shape[1] > 2 and array.dtype != object:
            raise InputError("For one patch of a raster, write AnyOf(patches == 3) or AnyOf(patches, label=3).")
    return None


def _is_geometry(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return len(given) > 0 and _is_geometry(given[0])
    is_geojson = isinstance(given, Mapping) and isinstance(given.get("type"), str)
    return is_geojson or hasattr(type(given), "__geo_interface__")


def _positions(mask: Flags) -> Ids:
    return np.flatnonzero(mask).astype(np.uint32)
