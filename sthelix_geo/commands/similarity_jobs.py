"""From files of helixes to a file of matches or groups."""

from typing import Any

from sthelix_geo.errors import counted
from sthelix_geo.helixset import read_input
from sthelix_geo.io.results.writing import check_target, write_layers
from sthelix_geo.schema.similarity import CLUSTERING, COMPARISON
from sthelix_geo.similarity import cluster, compare

_MOST_LINES = 5


def write_matches(source: str, others: str | None, output: str, overwrite: bool, options: dict[str, Any]) -> str:
    helixes, among = read_input(source), read_input(others) if others else None
    inputs = helixes.files + (among.files if among is not None else ())
    check_target(output, overwrite=overwrite, inputs=inputs, layers=["matches"])
    matches = compare(helixes, among, **options)
    files = write_layers(output, {"matches": matches}, kind=COMPARISON, overwrite=overwrite, inputs=inputs)
    best = matches[matches["rank"] == 1]
    lines = [f"{counted(len(matches), 'match', 'matches')} for {counted(len(best), 'helix', 'helixes')}."]
    lines += [
        f"  {row.id} is most like {row.other_id} (distance {row.distance:.2f})."
        for row in best.head(_MOST_LINES).itertuples()
    ]
    if not len(matches):
        lines = ["There is no other helix to compare with, so the table is empty."]
    return "\n".join([*lines, f"Wrote {files[0]}"])


def write_groups(source: str, output: str, overwrite: bool, options: dict[str, Any]) -> str:
    helixes = read_input(source)
    check_target(output, overwrite=overwrite, inputs=helixes.files, layers=["groups"])
    groups = cluster(helixes, **options)
    layer = helixes.spines[["geometry"]].join(groups)[[*groups, "geometry"]]
    how: dict[str, Any] = {"overwrite": overwrite, "inputs": helixes.files}
    files = write_layers(output, {"groups": layer}, kind=CLUSTERING, **how)
    sizes = groups.groupby(["group", "typical_id"]).size()
    lines = [f"{counted(len(groups), 'helix', 'helixes')} in {counted(len(sizes), 'group')}."]
    lines += [
        f"  Group {group} has {size:,}; the most typical is {name}." for (group, name), size in sizes.head(12).items()
    ]
    return "\n".join([*lines, f"Wrote {files[0]}"])
