"""`build`: from any source to helixes, at once or by appending."""

import os
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo.detect.interest import AreaOfInterest
from sthelix_geo.errors import InputError, OptionError, OutputError, counted, listed, warn
from sthelix_geo.helix.assemble import helixes_from_fixes, helixes_from_outlines
from sthelix_geo.helix.schema import FIELDS, carried_names
from sthelix_geo.helixset import HelixSet, read_file
from sthelix_geo.observe import add_frames, add_outlines
from sthelix_geo.options import keywords_from
from sthelix_geo.options.helixes import BuildOptions, DetectOptions, ReadOptions
from sthelix_geo.ragged import group_offsets, owners
from sthelix_geo.read.fields import constant_attributes
from sthelix_geo.read.frames import open_frames
from sthelix_geo.read.outlines import Outlines, read_outlines
from sthelix_geo.read.points import read_points
from sthelix_geo.read.sources import expand, holds_frames, is_path
from sthelix_geo.read.tables import Table, read_table
from sthelix_geo.record import Record
from sthelix_geo.times import time_text, to_micros
from sthelix_geo.track.lineage import causes
from sthelix_geo.write.files import check_target, locked

# An appended input may be read in another way than the first. All else must stay, or the result would be a mixture.
_MAY_CHANGE = {item.name for item in ReadOptions.declared()} - {"single", "variable", "level"}
_MAY_CHANGE |= {"threads", "skip_unreadable", "aoi", "crs"}


@keywords_from(BuildOptions)
def build(
    source: Any,
    *,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    append: bool | HelixSet | str | os.PathLike[str] = False,
    compact: bool = False,
    **options: Any,
) -> HelixSet:
    """Build helixes from outlines, raster frames or points.

    ``source`` is a path, folder or pattern, a list of them, a GeoDataFrame, an open fiona collection or an xarray
    DataArray. The result is also written to ``output``, if that is given, and replaces one there only with ``overwrite``.

    ``append=True`` adds the source to the GeoPackage ``output``, with the options that it was built with. ``append`` may
    instead be an earlier `HelixSet`, or its file, which is left as it is.

    ``compact`` keeps only the first outline of each object. Such a result cannot take an append.

    >>> from sthelix_geo import synthetic
    >>> build(synthetic.fire()).spines[["n_obs", "origin"]].to_numpy().tolist()
    [[17, 'fixed']]
    """
    given = BuildOptions.parse(options)
    files = expand(source, frames=True if given.threshold is not None else None) if is_path(source) else []
    inputs = (*files, *([Path(given.aoi)] if isinstance(given.aoi, str | os.PathLike) else []))
    target = None if output is None else Path(output)
    if append is True and (target is None or target.suffix.lower() != ".gpkg" or overwrite):
        raise OutputError("`append` adds to a GeoPackage: give a .gpkg as the output, and leave out `overwrite`.")
    if append is True and compact:
        raise OutputError("`compact` with `append` would drop the outlines that the file has. Give only one.")
    if target:
        check_target(target, overwrite=overwrite or append is True, inputs=inputs, layers=FIELDS)
    with locked(target) if target and append is True else nullcontext():
        earlier = _earlier(append, target)
        settings = given if earlier is None else _carried_on(earlier, given, options)
        helixes = _helixes(files or source, files, settings, earlier)
        helixes = helixes.compacted() if compact else helixes
        helixes.files = (*helixes.files, *inputs)
        if target and not (helixes is earlier and append is True):
            helixes.to_file(target, overwrite=overwrite or append is True)
    return helixes


def _earlier(append: Any, target: Path | None) -> HelixSet | None:
    if append is True:
        return read_file(target) if target and target.exists() else None
    return append if isinstance(append, HelixSet) else read_file(append) if append else None


def _carried_on(earlier: HelixSet, given: BuildOptions, options: dict[str, Any]) -> BuildOptions:
    stored, now = earlier.meta["options"], given.stored()
    options = {name: value for name, value in options.items() if value is not None}
    for name in sorted(options.keys() - _MAY_CHANGE):
        if now[name] != (was := earlier.meta["z_per_s"] if name == "z_scale" else stored.get(name)):
            raise OptionError(
                f"`{name}` is {now[name]} and the earlier result has {was}. Leave it out, or build afresh."
            )
    if given.crs is not None and earlier.ground.for_output(given.crs) is not earlier.ground:
        raise OptionError(f"`crs` is {given.crs} and the earlier result has {earlier.ground.label}. Leave it out.")
    if stored.get("step") and stored.get("start") and not stored.get("time_field") and given.start is None:
        raise OptionError("The earlier result was timed by `start` and `step`. Give the `start` of the new input.")
    known = {item.name for item in BuildOptions.declared()} - {"aoi", "threads", "skip_unreadable"}
    settings = BuildOptions.parse({name: value for name, value in stored.items() if name in known} | options)
    return replace(settings, crs=stored.get("crs"))


def _helixes(source: Any, files: list[Path], options: BuildOptions, earlier: HelixSet | None) -> HelixSet:
    record = None if earlier is None else Record.of(earlier)
    before, outlines = pd.DataFrame() if record is None else record.outlines, None
    if holds_frames(source, files, options.threshold is not None):
        shift = record.calendar_shift if record else None
        frames = open_frames(source, options, skip_unreadable=options.skip_unreadable, calendar_shift=shift)
        record = _of_kind(record or Record.new("frames", frames[0].grid.ground), "frames")
        record.calendar_shift, known = frames[0].calendar and frames[0].calendar[1], len(record.times)
        add_frames(record, frames, options)
        unchanged = len(record.times) == known
    else:
        table = read_table(source, options)
        _warn_of_unused(options, table)
        if table.holds_points:
            if record:
                raise InputError("Points cannot take an `append`. Build again from all of them.")
            return _from_points(table, options)
        record = _of_kind(record or Record.new("outlines", table.ground), "outlines")
        outlines = read_outlines(table, options, options.threads)
        add_outlines(record, outlines, options)
        unchanged, files = len(record.outlines) == len(before), table.files
    if earlier is not None and unchanged:
        return earlier
    return replace(_derive(record, before, outlines, options, earlier), files=tuple(files))


def _of_kind(record: Record, source: str) -> Record:
    if record.source != source:
        raise InputError(f"The earlier result was built from {record.source}, so it cannot `append` {source}.")
    return record


def _warn_of_unused(options: BuildOptions, table: Table) -> None:
    if unused := [f"`{item.name}`" for item in DetectOptions.declared() if getattr(options, item.name) != item.default]:
        warn(f"{table.name} holds no raster frames, so {listed(unused)} had no effect.")


def _long_lived(time: np.ndarray, offsets: np.ndarray, options: BuildOptions) -> np.ndarray:
    """Which rows belong to objects that last long enough."""
    lifetime = (time[offsets[1:] - 1] - time[offsets[:-1]]) / 1e6
    lasting = lifetime >= (options.min_lifetime.seconds if options.min_lifetime else 0)
    if len(lasting) and not lasting.any():
        warn(f"None of the {counted(len(lasting), 'object')} lasts for `min_lifetime` {options.min_lifetime}.")
    return lasting[owners(offsets)]


def _from_points(table: Table, options: BuildOptions) -> HelixSet:
    fixes = read_points(table, options)
    if options.aoi is not None:
        fixes = fixes.where(AreaOfInterest(options.aoi, fixes.ground).holds(fixes.x, fixes.y))
    if options.min_lifetime:
        fixes = fixes.where(_long_lived(fixes.time, fixes.offsets, options))
    return replace(helixes_from_fixes(fixes, options), files=fixes.files)


def _derive(
    record: Record, before: pd.DataFrame, outlines: Outlines | None, options: BuildOptions, earlier: HelixSet | None
) -> HelixSet:
    """The helixes of a record. Of an ``earlier`` result, those whose outlines are as ``before`` are kept."""
    table = record.outlines.sort_values(["id", "time"], kind="stable", ignore_index=True)
    record.outlines = table.drop(columns="row", errors="ignore")
    shown = _long_lived(table["time"].to_numpy(), group_offsets(table["id"].to_numpy()), options)
    if "blob" in table:
        table["cause"] = causes(table, record.events)
    events = record.events[record.events["other_id"].isin(table["id"][shown])]
    table, settings, epoch = table[shown], options, int(record.times[0]) if len(record.times) else 0
    if earlier is not None and len(earlier):
        if epoch < earlier.meta["epoch_us"]:
            raise InputError(f"{time_text(epoch)} is before the earlier result begins, and `append` only goes forward.")
        table = table[table["id"].isin(_changed(table, events, before, earlier))]
        settings = replace(options, z_scale=earlier.meta["z_per_s"], crs=earlier.crs)
    attributes = None if outlines is None else _attributes(table, outlines, earlier)
    table = table.drop(columns=["row", "blob"], errors="ignore")
    helixes = helixes_from_outlines(table, record.ground, settings, events=events, attributes=attributes, epoch=epoch)
    if earlier is not None and len(earlier):
        helixes = _updated(earlier, helixes, record.outlines["id"][shown])
    return replace(helixes, meta=helixes.meta | {"options": options.stored()}, record=record.packed(shown))


def _changed(table: pd.DataFrame, events: pd.DataFrame, before: pd.DataFrame, earlier: HelixSet) -> pd.Series:
    """The ids whose outlines or events are not those of the earlier result."""
    old = before[before["id"].isin(earlier.spines["id"])]
    both = table.merge(old, "outer", ["id", "time"], suffixes=("", "_before"))
    same = np.fromiter(
        (a is b for a, b in zip(both["geometry"], both["geometry_before"], strict=True)), bool, len(both)
    )
    ids = both["id"][~same]
    if "blob" not in table:
        return ids
    # A share that was given back also changes the causes of those that shared with it.
    beside = table["id"][table["time"].isin(both["time"][~same & both["geometry_before"].notna()])]
    shown = earlier.events.assign(time=to_micros(earlier.events["time"]))[list(events)]
    return pd.concat([ids, beside, pd.concat([events, shown]).drop_duplicates(keep=False)["id"]])


def _attributes(table: pd.DataFrame, outlines: Outlines, earlier: HelixSet | None) -> pd.DataFrame:
    """The fields that are constant for each object, in the new outlines and with what was carried over before."""
    new = table[table["row"].notna()] if "row" in table else table.assign(row=0)[:0]
    offsets = group_offsets(new["id"].to_numpy())
    constant = constant_attributes(outlines.fields, new["row"].to_numpy(np.int64), offsets, outlines.dated)
    constant = carried_names(constant).set_axis(new["id"].to_numpy()[offsets[:-1]])
    if earlier is None or not len(earlier):
        return constant
    old = pd.DataFrame(earlier.spines).set_index("id").drop(columns=[*FIELDS["spines"][1:], "geometry"])
    both = pd.concat([old, constant])[old.columns.intersection(constant.columns)].sort_index(kind="stable")
    offsets = group_offsets(both.index.to_numpy())
    return constant_attributes(both, np.arange(len(both)), offsets, set()).set_axis(both.index[offsets[:-1]])


def _updated(earlier: HelixSet, new: HelixSet, ids: pd.Series) -> HelixSet:
    layers = {}
    for name in FIELDS:
        old, fresh = getattr(earlier, name), getattr(new, name)
        old = old[old["id"].isin(ids) & ~old["id"].isin(new.spines["id"])]
        if name == "spines" and len(fresh):  # without the attributes that have now changed
            old = old[old.columns.intersection(fresh.columns)]
        parts = [part for part in (old, fresh) if len(part)] or [fresh]
        layers[name] = pd.concat(parts).sort_values("id", kind="stable", ignore_index=True)
    return replace(new, **layers, extras=earlier.extras)
