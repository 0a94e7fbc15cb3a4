"""`build`: from any source to helixes, at once or by appending."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from sthelix_geo._core.workers import connected
from sthelix_geo.errors import OutputError
from sthelix_geo.helixset import HelixSet, read_file
from sthelix_geo.io.results.writing import check_target, locked, write_layers
from sthelix_geo.io.sources import expand, is_path
from sthelix_geo.options import keywords_from
from sthelix_geo.options.helixes import BuildOptions
from sthelix_geo.pipeline.append import carried_on, joined
from sthelix_geo.pipeline.layer_spool import LayerSpool
from sthelix_geo.pipeline.parts import parts_of
from sthelix_geo.schema.helixes import HELIX_LAYER_NAMES, HELIXES
from sthelix_geo.summary import Tally

PathLike = str | os.PathLike[str]


@keywords_from(BuildOptions)
def build(
    source: Any,
    *,
    output: PathLike | None = None,
    overwrite: bool = False,
    append: bool | HelixSet | PathLike = False,
    compact: bool = False,
    **options: Any,
) -> HelixSet:
    """Build helixes from outlines, raster frames or points.

    ``source`` is a path, folder or pattern, a list of them, a GeoDataFrame, an open fiona collection or an xarray
    DataArray. The result is also written to ``output``, if that is given, and replaces one only with ``overwrite``.

    ``append=True`` adds the source to the GeoPackage ``output``, with the options that it was built with. ``append``
    may instead be an earlier `HelixSet`, or its file, which is left as it is.

    ``compact`` keeps only the first outline of each object. Such a result cannot take an append.

    >>> from sthelix_geo import synthetic
    >>> build(synthetic.fire()).spines[["n_obs", "origin"]].to_numpy().tolist()
    [[17, 'fixed']]
    """
    target = None if output is None else Path(output)
    with _run(source, target, overwrite, append, compact, options) as (parts, earlier, inputs):
        made = list(parts)
        unchanged = made[-1] is earlier
        helixes = made[-1] if unchanged else joined(made)
        helixes = replace(helixes.compacted() if compact else helixes, files=(*helixes.files, *inputs))
        if target and not (unchanged and append is True):
            helixes.to_file(target, overwrite=overwrite or append is True)
    return helixes


@keywords_from(BuildOptions)
def build_file(
    source: Any,
    output: PathLike,
    *,
    overwrite: bool = False,
    append: bool = False,
    compact: bool = False,
    **options: Any,
) -> str:
    """As `build`, but objects go to disk as they end, so the result need not fit in memory. Returns its summary."""
    if append:
        return build(source, output=output, overwrite=overwrite, append=append, compact=compact, **options).summary()
    target, tally, spool = Path(output), Tally(), LayerSpool(Path(output))
    with _run(source, target, overwrite, False, compact, options) as (parts, _, inputs):
        last = None
        for part in parts:
            if last is not None:
                spool.add(last.layers)
            tally.add(part.overview(), part.layers)
            last = part.compacted() if compact else part
        assert last is not None
        how: dict[str, Any] = {"overwrite": overwrite, "inputs": (*last.files, *inputs), "before": spool}
        write_layers(target, last.layers, kind=HELIXES, meta=last.stored_meta(target), **how)
    return str(tally)


@contextmanager
def _run(
    source: Any, target: Path | None, overwrite: bool, append: Any, compact: bool, options: dict[str, Any]
) -> Iterator[tuple[Iterator[HelixSet], HelixSet | None, tuple[Path, ...]]]:
    """Refuse what can be refused before any work; then give the parts to come, any earlier result, and the inputs."""
    given = BuildOptions.parse(options)
    files = expand(source, frames=True if given.threshold is not None else None) if is_path(source) else []
    inputs = (*files, *([Path(given.aoi)] if isinstance(given.aoi, str | os.PathLike) else []))
    if append is True and (target is None or target.suffix.lower() != ".gpkg" or overwrite):
        raise OutputError("`append` adds to a GeoPackage: give a .gpkg as the output, and leave out `overwrite`.")
    if append is True and compact:
        raise OutputError("`compact` with `append` would drop the outlines that the file has. Give only one.")
    if target:
        check_target(target, overwrite=overwrite or append is True, inputs=inputs, layers=HELIX_LAYER_NAMES)
    if given.scheduler is not None:  # workers have folders of their own to work in
        files = [file.absolute() for file in files]
    with locked(target) if target and append is True else nullcontext(), connected(given.scheduler, given.threads):
        earlier = _earlier(append, target)
        settings = given if earlier is None else carried_on(earlier, given, options)
        yield parts_of(files or source, files, replace(settings, scheduler=None), earlier), earlier, inputs


def _earlier(append: Any, target: Path | None) -> HelixSet | None:
    if append is True:
        return read_file(target) if target and target.exists() else None
    return append if isinstance(append, HelixSet) else read_file(append) if append else None
