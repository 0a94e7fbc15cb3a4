"""`build`: from any source to helixes, at once or by appending."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sthelix_geo._core.workers import connected
from sthelix_geo.detect.registry import asks_for_detection
from sthelix_geo.errors import OutputError
from sthelix_geo.helixset import HelixSet, read_file, stored_meta
from sthelix_geo.io.results.locks import locked
from sthelix_geo.io.results.writing import check_target, write_layers
from sthelix_geo.io.sources import expand, is_path
from sthelix_geo.options import keywords_from
from sthelix_geo.options.helixes import BuildOptions
from sthelix_geo.pipeline.append import merge_options
from sthelix_geo.pipeline.layer_spool import LayerSpool
from sthelix_geo.pipeline.parts import build_parts, concat_parts
from sthelix_geo.schema.helixes import HELIX_LAYER_NAMES, HELIXES
from sthelix_geo.summary import Tally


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

    Parameters
    ----------
    source : path, list of paths, GeoDataFrame, fiona collection or xarray DataArray
        The input. A path may name a file, a folder or a pattern.
    output : path, optional
        Also write the result here, as `HelixSet.to_file` does.
    overwrite : bool
        Replace an earlier result at ``output``.
    append : bool, HelixSet or path
        True adds the source to the GeoPackage ``output``, with the options that it was built with. Or give an earlier
        `HelixSet`, or its file, to carry it on and leave it as it is.
    compact : bool
        Keep only the first outline of each object. Such a result cannot take an append.

    Returns
    -------
    HelixSet
        One helix for each object.

    Examples
    --------
    >>> from sthelix_geo import synthetic
    >>> build(synthetic.fire()).spines[["n_obs", "origin"]].to_numpy().tolist()
    [[17, 'fixed']]
    """
    target = None if output is None else Path(output)
    in_place = append is True
    if in_place:
        _check_append_in_place(target, overwrite=overwrite, compact=compact)
    with _started(source, target, options, overwrite=overwrite, append=append) as run:
        parts = list(run.parts)
        nothing_added = parts[-1] is run.earlier
        helixes = parts[-1] if nothing_added else concat_parts(parts)
        if compact:
            helixes = helixes.compacted()
        helixes = replace(helixes, files=(*helixes.files, *run.inputs))
        if target and not (in_place and nothing_added):
            helixes.to_file(target, overwrite=overwrite or in_place)
    return helixes


@keywords_from(BuildOptions)
def build_file(
    source: Any,
    output: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    append: bool = False,
    compact: bool = False,
    **options: Any,
) -> str:
    """Build helixes straight into a file. Objects go to disk as they end, so the result need not fit in memory.

    Parameters
    ----------
    source : path, list of paths, GeoDataFrame, fiona collection or xarray DataArray
        The input, as for `build`.
    output : path
        The GeoPackage, or the name for a set of Shapefiles or GeoParquet files.
    overwrite : bool
        Replace an earlier result.
    append : bool
        Add the source to the GeoPackage ``output``, with the options that it was built with.
    compact : bool
        Keep only the first outline of each object.

    Returns
    -------
    str
        The result's summary, in plain words.
    """
    if append:
        return build(source, output=output, overwrite=overwrite, append=append, compact=compact, **options).summary()
    target = Path(output)
    tally = Tally()
    spool = LayerSpool(target)
    with _started(source, target, options, overwrite=overwrite, append=False) as run:
        last = None
        for part in run.parts:
            if last is not None:
                spool.add(last.layers)
            tally.add(part.overview(), part.layers)
            last = part.compacted() if compact else part
        assert last is not None  # even an empty source gives one part
        write_layers(
            target,
            last.layers,
            kind=HELIXES,
            meta=stored_meta(last, target),
            overwrite=overwrite,
            inputs=(*last.files, *run.inputs),
            before=spool,
        )
    return str(tally)


@dataclass(frozen=True)
class _Run:
    parts: Iterator[HelixSet]  # the work is done as they are asked for
    earlier: HelixSet | None
    inputs: tuple[Path, ...]


def _check_append_in_place(target: Path | None, *, overwrite: bool, compact: bool) -> None:
    if target is None or target.suffix.lower() != ".gpkg" or overwrite:
        raise OutputError("`append` adds to a GeoPackage: give a .gpkg as the output, and leave out `overwrite`.")
    if compact:
        raise OutputError("`compact` with `append` would drop the outlines that the file has. Give only one.")


@contextmanager
def _started(
    source: Any, target: Path | None, keywords: dict[str, Any], *, overwrite: bool, append: Any
) -> Iterator[_Run]:
    """Refuse what can be refused before any work. Then hold the output's lock and the cluster while the run lasts."""
    options = BuildOptions.parse(keywords)
    in_place = append is True
    files = []
    if is_path(source):
        files = expand(source, frames=True if asks_for_detection(options) else None)
    inputs = tuple(files)
    if isinstance(options.aoi, str | os.PathLike):
        inputs += (Path(options.aoi),)
    if target:
        check_target(target, overwrite=overwrite or in_place, inputs=inputs, layers=HELIX_LAYER_NAMES)
    if options.scheduler is not None:  # workers have folders of their own to work in
        files = [file.absolute() for file in files]

    with ExitStack() as stack:
        if target and in_place:
            stack.enter_context(locked(target))
        stack.enter_context(connected(options.scheduler, options.threads))
        earlier = _earlier_result(append, target)
        if earlier is not None:
            options = merge_options(earlier, options, keywords)
        options = replace(options, scheduler=None)  # a client can be neither stored nor sent to a worker
        yield _Run(build_parts(files or source, files, options, earlier), earlier, inputs)


def _earlier_result(append: Any, target: Path | None) -> HelixSet | None:
    if isinstance(append, HelixSet):
        return append
    if append is True:
        return read_file(target) if target and target.exists() else None
    return read_file(append) if append else None
