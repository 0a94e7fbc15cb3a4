"""One command of the core as a Processing algorithm."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any, Callable, NamedTuple

from qgis import core

from . import inputs, layers, options, outputs, styling
from .base import Algorithm, paragraphs, temporary_folder
from .catalogue import Entry
from .child import Cancelled, Python

_WHOLE = "All the layers with their styles, in one file that the other algorithms, Python and the command line read."
_LOCAL = "Take the coordinates as metres with y north, on no map: a floor plan, say."


class _Plan(NamedTuple):
    """What the core is asked, the layers to write out for it first, and the files that it is to write."""

    request: dict
    pending: list
    output: str | None
    files: dict


class CommandAlgorithm(Algorithm):
    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self.entry, self.delivered, self.saved, self.files = entry, None, None, {}
        # An option is its name in capitals, unless a layer of the result has that name.
        taken = {name for name, _, _ in entry.outputs}
        self.names = {
            item["name"]: (
                f"{'WITH' if item['kind'] == 'flag' else 'N'}_" * (item["name"] in taken) + item["name"]
            ).upper()
            for item in entry.options
        }

    def createInstance(self) -> CommandAlgorithm:
        return CommandAlgorithm(self.entry)

    def name(self) -> str:
        return self.entry.name

    def displayName(self) -> str:
        return self.entry.title

    def group(self) -> str:
        return self.entry.group

    def tags(self) -> list[str]:
        return ["helix", "time", "temporal", "track", "fire", "storm", "movement", *self.entry.command.split()]

    def shortDescription(self) -> str:
        return self._spell(self.entry.summary or self.entry.declared["summary"])

    def shortHelpString(self) -> str:
        example = f"Example: qgis_process run sthelix:{self.name()} -- {self.entry.example}"
        styled = "The layers arrive styled, ready for the Temporal Controller and the 3D view." * bool(
            self.entry.layers
        )
        usual = [each for each in self.parameterDefinitions() if each.help() and not options.is_advanced(each)]
        listed = "".join(f"<p><b>{each.description()}</b>: {each.help()}</p>" for each in usual)
        return paragraphs(self.shortDescription(), styled, example) + listed

    def initAlgorithm(self, config: dict[str, Any] | None = None) -> None:
        entry = self.entry
        for argument in entry.arguments:
            for made in inputs.parameters_for(*argument):
                self.addParameter(made)
        has_fields = bool({"polygons", "points"} & set(entry.inputs.split()))
        # What is needed comes first, and what concerns the output comes last.
        first = (*entry.required, "time_field")
        for item in sorted(entry.options, key=lambda item: (item["name"] not in first, item["name"] == "append")):
            required = item["name"] in entry.required
            made = options.parameter(item, self.names[item["name"]], required=required, has_fields=has_fields)
            rare = item["advanced"] or (item["kind"] == "field" and not has_fields)
            self.addParameter(options.described(made, self._spell(item["help"]), rare))
            if item["name"] == "input_crs":
                local = core.QgsProcessingParameterBoolean("LOCAL", "Coordinates are metres on a flat plane", False)
                self.addParameter(options.described(local, _LOCAL, True))
        for name, geometry, by_default in entry.outputs:
            self.addParameter(outputs.sink(name.upper(), name, geometry, by_default))
        if entry.declared["output"]:
            self.addParameter(self._output())
            replace = core.QgsProcessingParameterBoolean("OVERWRITE", options.label("overwrite"), False)
            self.addParameter(options.described(replace, "Your own layers and styles in a GeoPackage are kept."))
        if entry.command == "demo":
            self.addOutput(core.QgsProcessingOutputFile("PICTURE", "Picture"))
        self.addOutput(core.QgsProcessingOutputString("SUMMARY", "Summary"))

    def _output(self) -> Any:
        file = self.entry.file
        if "*.tif" in file:
            return core.QgsProcessingParameterRasterDestination("OUTPUT", self.entry.title)
        if file:
            return core.QgsProcessingParameterFileDestination("OUTPUT", "Picture or report", file)
        made = core.QgsProcessingParameterFileDestination(
            "OUTPUT", "Whole result", "GeoPackage (*.gpkg)", optional=True, createByDefault=False
        )
        return options.described(made, _WHOLE)

    def plan(self, parameters: dict[str, Any], context: Any, scratch: Path) -> _Plan:
        pending: list[Callable[[Any], None]] = []
        keywords = self._options(parameters, context, pending, scratch)
        output = self._output_path(parameters, context)
        reader = inputs.Inputs(self, parameters, context, pending, scratch, keywords, output)
        arguments = [reader.read(*argument) for argument in self.entry.arguments]
        self._refuse_clashes(parameters, context, reader.files)
        request = {"command": self.entry.command, "arguments": arguments, "keywords": {**reader.implied, **keywords}}
        written = [item["name"] for item in self.entry.options if item["kind"] == "file" and item["name"] in keywords]
        return _Plan(request, pending, output, {self.names[name]: keywords[name] for name in written})

    def work(self, plan: Any, parameters: dict[str, Any], context: Any, feedback: Any, scratch: Path) -> dict[str, Any]:
        python, (request, pending, output, files) = Python(scratch), plan
        for write in pending:
            write(feedback)
        kept = temporary_folder()
        result = self._direct_output(request, output, kept, self.parameterAsBoolean(parameters, "OVERWRITE", context))
        try:
            summary = python.ask(request, feedback, self._spell)["done"]
            made = self._deliver(parameters, context, feedback, result) if self.entry.layers else {}
        except (Cancelled, core.QgsProcessingException):
            python.tidy([path for path in (output, *files.values()) if path])
            shutil.rmtree(kept, ignore_errors=True)
            raise
        self.saved, self.files = output, files
        # QGIS forgets the rasters to load that it was told of before the background began.
        for name, path in {**files, **({"OUTPUT": output} if "*.tif" in self.entry.file else {})}.items():
            outputs.load_if_asked(context, name, parameters[name], path, self.parameterDefinition(name).description())
        # Lines about the run's own files, and hints for the command line, would only puzzle.
        lines = [
            line for line in self._spell(summary).splitlines() if not (str(kept) in line or "sthelix info" in line)
        ]
        for line in lines:
            feedback.pushInfo(line)
        feedback.setProgress(100)
        made.update({"OUTPUT": output or str(result)} if self.entry.declared["output"] else {})
        made.update({"PICTURE": str(kept / "demo.png")} if self.entry.command == "demo" else {})
        return {**made, **files, "SUMMARY": "\n".join(lines)}

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        if self.delivered is not None:
            self.delivered.style(context, self.saved)
            self.delivered = None
        if "*.tif" in self.entry.file and self.saved:
            styling.when_loaded(context, self.saved, styling.by_time)
        for path in self.files.values():
            styling.when_loaded(context, path, styling.by_label)
        return {}  # which leaves the results as they are

    def _spell(self, text: str) -> str:
        return options.spelled(text, {**self.names, "overwrite": "OVERWRITE"})

    def _options(self, parameters: dict[str, Any], context: Any, pending: list, scratch: Path) -> dict[str, Any]:
        values = {
            item["name"]: options.value(
                item, self.parameterDefinition(self.names[item["name"]]), parameters, context, pending, scratch
            )
            for item in self.entry.options
        }
        if "input_crs" in values and self.parameterAsBoolean(parameters, "LOCAL", context):
            values["input_crs"] = "local"
        for name, _, _ in self.entry.outputs:  # a layer that the core makes only when asked
            if self.names.get(name, "").startswith("WITH_") and outputs.destination(
                parameters.get(name.upper()), context
            ):
                values[name] = True
        return {name: value for name, value in values.items() if value is not None}

    def _output_path(self, parameters: dict[str, Any], context: Any) -> str | None:
        if not (self.entry.declared["output"] and outputs.destination(parameters.get("OUTPUT"), context)):
            return None
        if "*.tif" in self.entry.file:
            return self.parameterAsOutputLayer(parameters, "OUTPUT", context)
        path = self.parameterAsFileOutput(parameters, "OUTPUT", context)
        if not self.entry.file and Path(path).suffix.lower() != ".gpkg":
            raise core.QgsProcessingException(f"OUTPUT {path} must end in .gpkg. Single layers can have any format.")
        return path

    def _refuse_clashes(self, parameters: dict[str, Any], context: Any, files: list[Path]) -> None:
        sources = [
            self.parameterDefinition(self.names[item["name"]]) for item in self.entry.options if item["kind"] == "layer"
        ]
        read = [
            layers.layer_of(each, parameters, context)
            for each in sources
            if options.is_given(parameters.get(each.name()))
        ]
        names = [each.name() for each in self.destinationParameterDefinitions()]
        targets = {name: outputs.destination(parameters.get(name), context) for name in names}
        outputs.refuse_clashes(targets, [*files, *filter(None, map(layers.file_of, read))])

    def _direct_output(self, request: dict[str, Any], output: str | None, kept: Path, overwrite: bool) -> Path:
        """Say in the request where the result goes, and return the run's own copy of it."""
        result = kept / f"{self.name()}.gpkg"
        if not self.entry.declared["output"]:
            return result
        if self.entry.command == "demo":  # whose output is a folder
            request["keywords"].update(output=str(kept), overwrite=False)
            request["saved"] = output and {"source": str(result), "target": output, "overwrite": overwrite}
            return result
        if request["keywords"].get("append") and not output:
            raise core.QgsProcessingException(self._spell("`append` needs the GeoPackage to add to, as the OUTPUT."))
        request["keywords"].update(output=output or str(result), overwrite=overwrite)
        # Temporary layers must not hold the user's file open, nor change when it does.
        request["copied"] = output and self.entry.layers and {"source": output, "target": str(result)}
        return result

    def _deliver(self, parameters: dict[str, Any], context: Any, feedback: Any, result: Path) -> dict[str, str]:
        self.delivered = outputs.Outputs(self, parameters, context, feedback, result)
        return self.delivered.deliver([(name.upper(), name, geometry) for name, geometry, _ in self.entry.outputs])
