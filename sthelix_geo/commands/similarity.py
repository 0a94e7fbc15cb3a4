"""``sthelix compare`` and ``sthelix cluster``."""

from typing import TYPE_CHECKING, Any

from sthelix_geo.commands import HELIXES_ARGUMENT, Argument, Command, Output, QgisAlgorithm, closing_message
from sthelix_geo.errors import counted
from sthelix_geo.options.uses import ClusterOptions, CompareOptions
from sthelix_geo.schema.similarity import CLUSTERING, COMPARISON, GROUPS

if TYPE_CHECKING:
    import pandas as pd

# A summary names only so many, to stay short. The file has them all.
_MATCHES_SHOWN = 5
_GROUPS_SHOWN = 12  # as many as `cluster` makes unless it is told a number


def _compare(source: str, others: str | None = None, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.helixset import read_input
    from sthelix_geo.io.results.writing import check_target, write_layers
    from sthelix_geo.similarity import compare

    helixes = read_input(source)
    candidates = read_input(others) if others else None
    inputs = helixes.files if candidates is None else helixes.files + candidates.files
    check_target(output, overwrite=overwrite, inputs=inputs, layers=COMPARISON.layer_names)
    matches = compare(helixes, candidates, **options)
    write_layers(output, {"matches": matches}, kind=COMPARISON, overwrite=overwrite, inputs=inputs)
    return closing_message(_matches_summary(matches), output, layer="matches")


def _matches_summary(matches: "pd.DataFrame") -> str:
    if not len(matches):
        return "There is no other helix to compare with, so the table is empty."
    best = matches[matches["rank"] == 1]
    lines = [f"{counted(len(matches), 'match', 'matches')} for {counted(len(best), 'helix', 'helixes')}."]
    for match in best.head(_MATCHES_SHOWN).itertuples():
        lines.append(f"  {match.id} is most like {match.other_id} (distance {match.distance:.2f}).")
    return "\n".join(lines)


def _cluster(source: str, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.helixset import read_input
    from sthelix_geo.io.results.writing import check_target, write_layers
    from sthelix_geo.schema.dataframes import make_layer
    from sthelix_geo.similarity import cluster

    helixes = read_input(source)
    check_target(output, overwrite=overwrite, inputs=helixes.files, layers=CLUSTERING.layer_names)
    groups = cluster(helixes, **options)
    # The groups have a row for each spine, in the same order.
    columns = {name: groups[name].array for name in GROUPS.field_names}
    layer = make_layer(GROUPS, columns, helixes.spines.geometry.to_numpy(), helixes.crs)
    write_layers(output, {"groups": layer}, kind=CLUSTERING, overwrite=overwrite, inputs=helixes.files)
    return closing_message(_groups_summary(groups), output, layer="groups")


def _groups_summary(groups: "pd.DataFrame") -> str:
    sizes = groups.groupby(["group", "typical_id"]).size()
    lines = [f"{counted(len(groups), 'helix', 'helixes')} in {counted(len(sizes), 'group')}."]
    for (group, typical_id), size in sizes.head(_GROUPS_SHOWN).items():
        lines.append(f"  Group {group} has {size:,}; the most typical is {typical_id}.")
    return "\n".join(lines)


_OTHERS = Argument("others", "helixes", "The helixes to search among. By default, the same file.", optional=True)

COMMANDS = (
    Command(
        name="compare",
        summary="Find the helixes that behaved most like each one.",
        example="sthelix compare today.gpkg archive.gpkg -o matches.gpkg",
        run=_compare,
        arguments=(HELIXES_ARGUMENT, _OTHERS),
        options=CompareOptions,
        output=Output(result=COMPARISON),
        python={"compare": "sthelix_geo.similarity"},
        qgis=(QgisAlgorithm(title="Compare helixes"),),
    ),
    Command(
        name="cluster",
        summary="Group helixes by behaviour, and name each group's most typical one.",
        example="sthelix cluster storms.gpkg --groups 4 -o groups.gpkg",
        run=_cluster,
        arguments=(HELIXES_ARGUMENT,),
        options=ClusterOptions,
        output=Output(result=CLUSTERING),
        python={"cluster": "sthelix_geo.similarity"},
        qgis=(QgisAlgorithm(title="Cluster helixes"),),
    ),
)
