"""One command of the core as a Processing algorithm."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any, NamedTuple

from qgis import core

from . import dialog, styling
from .base import Algorithm, paragraphs, temporary_folder
from .catalogue import Entry
from .child import Cancelled, Python
from .copying import Copies
from .inputs import Inputs
from .options import chosen_keywords
from .outputs import Outputs, load_if_asked
from .values import Values

_TAGS = ("helix", "time", "temporal", "track", "fire", "storm", "movement")


class _Plan(NamedTuple):
    """What the core is asked, the layers to write out for it first, and the files that it is to write."""

    request: dict
    copies: Copies
    output: str | None
    label_rasters: dict
    """The path of each raster that an option asks for, by parameter."""


class CommandAlgorithm(Algorithm):
    """An entry of the catalogue. QGIS makes an instance for each run."""

    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self.entry = entry
        # What a run that succeeded leaves to be styled.
        self._layers: Outputs | None = None
        self._output: str | None = None
        self._label_rasters: list[str] = []

    def createInstance(self) -> CommandAlgorithm:
        return CommandAlgorithm(self.entry)

    def name(self) -> str:
        return self.entry.name

    def displayName(self) -> str:
        return self.entry.title

    def group(self) -> str:
        return self.entry.group

    def tags(self) -> list[str]:
        return [*_TAGS, *self.entry.command.split()]

    def shortDescription(self) -> str:
        return self._spell(self.entry.summary)

    def shortHelpString(self) -> str:
        texts = [self.shortDescription()]
        if self.entry.layers:
            texts.append("The layers arrive styled, ready for the Temporal Controller and the 3D view.")
        texts.append(f"Example: qgis_process run sthelix:{self.name()} -- {self.entry.example}")
        page = paragraphs(*texts)
        for parameter in self.parameterDefinitions():
            if parameter.help() and not dialog.is_advanced(parameter):
                page += f"<p><b>{parameter.description()}</b>: {parameter.help()}</p>"
        return page

    def initAlgorithm(self, config: dict[str, Any] | None = None) -> None:
        for parameter in dialog.parameters_of(self.entry):
            self.addParameter(parameter)
        if self.entry.picture:
            self.addOutput(core.QgsProcessingOutputFile("PICTURE", "Picture"))
        self.addOutput(core.QgsProcessingOutputString("SUMMARY", "Summary"))

    def plan(self, values: Values, scratch: Path) -> _Plan:
        copies = Copies(scratch)
        keywords = chosen_keywords(self.entry, values, copies)
        output = self._output_path(values)
        inputs = Inputs(values, copies, keywords, output)
        arguments = [inputs.read(argument) for argument in self.entry.arguments]

        chosen = [option for option in self.entry.options if option.name in keywords]
        for option in chosen:
            if option.kind == "layer":
                inputs.protect(values.layer(option.parameter))
        values.refuse_clashes(inputs.files)

        request = {"command": self.entry.command, "arguments": arguments, "keywords": {**inputs.implied, **keywords}}
        label_rasters = {option.parameter: keywords[option.name] for option in chosen if option.kind == "file"}
        return _Plan(request, copies, output, label_rasters)

    def work(self, plan: _Plan, values: Values, feedback: Any, scratch: Path) -> dict[str, Any]:
        python = Python(scratch)
        plan.copies.write(feedback)
        own_folder = temporary_folder()  # unlike the scratch folder, it outlasts the run
        own_result = own_folder / self._result_name()
        if self.entry.output:
            self._add_output(plan, own_result, values.is_ticked("OVERWRITE"))
        results = {}
        try:
            message = python.ask(plan.request, feedback, self._spell)["done"]
            if self.entry.layers:
                self._layers = Outputs(values, feedback, own_result)
                results.update(self._layers.deliver(self.entry.layers))
        except (Cancelled, core.QgsProcessingException):
            written = [plan.output, *plan.label_rasters.values()]
            python.tidy([path for path in written if path])
            shutil.rmtree(own_folder, ignore_errors=True)
            raise
        self._output = plan.output
        self._label_rasters = list(plan.label_rasters.values())
        self._load_rasters(plan, values)

        results.update(plan.label_rasters)
        if self.entry.output:
            results["OUTPUT"] = plan.output or str(own_result)
        if self.entry.picture:
            results["PICTURE"] = str(own_folder / self.entry.picture)
        results["SUMMARY"] = self._report(message, own_folder, feedback)
        feedback.setProgress(100)
        return results

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        if self._layers is not None:
            self._layers.style(context, self._output)
            self._layers = None
        if self.entry.writes_raster and self._output:
            styling.when_loaded(context, self._output, styling.by_time)
        for path in self._label_rasters:
            styling.when_loaded(context, path, styling.by_label)
        return {}  # which leaves the results as they are

    def _spell(self, text: str) -> str:
        return dialog.spelled(text, self.entry)

    def _output_path(self, values: Values) -> str | None:
        """Where the user wants the command's own output, if anywhere."""
        if self.entry.output is None or not values.destination("OUTPUT"):
            return None
        if self.entry.writes_raster:
            return self.parameterAsOutputLayer(values.parameters, "OUTPUT", values.context)
        path = self.parameterAsFileOutput(values.parameters, "OUTPUT", values.context)
        if self.entry.output.kind == "result" and Path(path).suffix.lower() != ".gpkg":
            raise core.QgsProcessingException(f"OUTPUT {path} must end in .gpkg. Single layers can have any format.")
        return path

    def _result_name(self) -> str:
        if self.entry.output and self.entry.output.folder_holds:
            return self.entry.output.folder_holds["result"]
        return f"{self.name()}.gpkg"

    def _add_output(self, plan: _Plan, own_result: Path, overwrite: bool) -> None:
        """Say in the request where the output goes. The run always gets a result of its own to take layers from."""
        request = plan.request
        keywords = request["keywords"]
        if self.entry.output.folder_holds:
            keywords.update(output=str(own_result.parent), overwrite=False)
            if plan.output:
                request["saved"] = {"source": str(own_result), "target": plan.output, "overwrite": overwrite}
            return
        if keywords.get("append") and not plan.output:
            raise core.QgsProcessingException(self._spell("`append` needs the GeoPackage to add to, as the OUTPUT."))
        keywords.update(output=plan.output or str(own_result), overwrite=overwrite)
        if plan.output and self.entry.layers:
            # Temporary layers must not hold the user's file open, nor change when it does.
            request["copied"] = {"source": plan.output, "target": str(own_result)}

    def _load_rasters(self, plan: _Plan, values: Values) -> None:
        """QGIS forgets the rasters to load that it was told of before the background began."""
        for parameter, path in plan.label_rasters.items():
            load_if_asked(values, parameter, path)
        if self.entry.writes_raster:
            load_if_asked(values, "OUTPUT", plan.output)

    def _report(self, message: str, own_folder: Path, feedback: Any) -> str:
        """Log the core's closing message, without the run's own files and the hints for the command line."""
        lines = self._spell(message).splitlines()
        shown = [line for line in lines if str(own_folder) not in line and "sthelix info" not in line]
        for line in shown:
            feedback.pushInfo(line)
        return "\n".join(shown)
