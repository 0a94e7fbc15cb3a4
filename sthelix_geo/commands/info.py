"""``sthelix info``."""

from typing import Any

from sthelix_geo.commands import Command, QgisAlgorithm, Topic
from sthelix_geo.commands.build import ANY_SOURCE
from sthelix_geo.options.helixes import ReadOptions


def _info(source: Any, **options: Any) -> str:
    from sthelix_geo.pipeline.description import describe

    return str(describe(source, **options))


COMMANDS = (
    Command(
        name="info",
        summary="Show an input's times, CRS, fields or values, and a command that builds it.",
        example="sthelix info radar/",
        run=_info,
        topic=Topic.GETTING_STARTED,
        arguments=(ANY_SOURCE,),
        options=ReadOptions,
        python={
            "describe": "sthelix_geo.pipeline.description",
            "Description": "sthelix_geo.pipeline.description",
        },
        qgis=(QgisAlgorithm(name="describeinput", title="Describe an input"),),
    ),
)
