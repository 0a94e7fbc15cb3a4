"""What the tests ask of QGIS. The desktop runs this file, and it answers one line of JSON with another."""

import json
import os
import sys
import time
import traceback
from pathlib import Path

import processing
from processing.gui.AlgorithmDialog import AlgorithmDialog
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.gui.Postprocessing import handleAlgorithmResults
from processing.tools import dataobjects
from qgis import core
from qgis.PyQt.QtCore import QDateTime, QEventLoop, QSize, Qt, QTimer
from qgis.utils import iface

project = core.QgsProject.instance()
_POLL_S = 0.1
_DIALOG_TIMEOUT_S = 120


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(int(1000 * seconds), loop.quit)
    loop.exec()


def algorithm(name):
    return core.QgsApplication.processingRegistry().createAlgorithmById(f"sthelix:{name}")


def install(path):
    """What the button Install from ZIP does."""
    import pyplugin_installer

    pyplugin_installer.instance().installFromZipFile(path)
    provider = core.QgsApplication.processingRegistry().providerById("sthelix")
    return {each.name(): each.entry.command if hasattr(each, "entry") else None for each in provider.algorithms()}


def about():
    return {"version": core.Qgis.QGIS_VERSION_INT, "modules": sorted(sys.modules), "children": children()}


def children():
    return [pid for file in Path("/proc/self/task").glob("*/children") for pid in file.read_text().split()]


def set_variables(**variables):
    """Change the environment, and return what would restore it."""
    earlier = {name: os.environ.get(name) for name in variables}
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    return earlier


def set_settings(settings):
    for key, value in settings.items():
        core.QgsSettings().setValue(key, value)
    core.QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()


def add_layer(uri, provider="ogr", *, memory=False, subset=None, select=None, delete=None, crs=None, nodata=None):
    """Add a layer as dropping it on the map does, and return its id. ``delete`` is an edit that is left unsaved."""
    if provider == "gdal":
        layer = core.QgsRasterLayer(uri, Path(uri).stem)
        layer.dataProvider().setUserNoDataValue(1, [core.QgsRasterRange(nodata, nodata)] if nodata else [])
    else:
        layer = core.QgsVectorLayer(uri, Path(uri).stem, provider)
        layer.loadDefaultStyle()
    assert layer.isValid(), uri
    if memory:
        layer = layer.materialize(core.QgsFeatureRequest())
    project.addMapLayer(layer)
    if crs:
        layer.setCrs(core.QgsCoordinateReferenceSystem(crs))
    if subset:
        layer.setSubsetString(subset)
    if delete:
        layer.startEditing()
        layer.deleteFeatures([feature.id() for feature in layer.getFeatures(delete)])
    if select:
        layer.selectByExpression(select)
    return layer.id()


def renderer(identifier):
    return project.mapLayer(identifier).renderer().type()


def remove(identifiers):
    project.removeMapLayers(identifiers)


_busy = QTimer(interval=0)


def keep_busy(on):
    """Have the main thread read the project's variables without pause, as drawing the map and the legend does."""

    def read():
        project.setCustomVariables({"now": str(time.perf_counter())})
        iface.mapCanvas().createExpressionContext()

    if on:
        _busy.timeout.connect(read)
        _busy.start()
    else:
        _busy.timeout.disconnect()
        _busy.stop()


def pause_map():
    iface.mapCanvas().setRenderFlag(False)


def clear():
    for layer in project.mapLayers().values():
        if layer.isEditable():
            layer.rollBack()
    project.clear()


def typed(value):
    """``{"selected": id}``, ``{"load": destination}``, ``{"time": text}`` and ``{"crs": code}`` in QGIS's types."""
    if not isinstance(value, dict):
        return value
    ((kind, text),) = value.items()
    return {
        "selected": lambda: core.QgsProcessingFeatureSourceDefinition(text, True),
        "load": lambda: core.QgsProcessingOutputLayerDefinition(text, project),
        "time": lambda: QDateTime.fromString(text, Qt.DateFormat.ISODate),
        "crs": lambda: core.QgsCoordinateReferenceSystem(text),
    }[kind]()


class Feedback(core.QgsProcessingFeedback):
    """Presses Cancel when the stage ``cancel_at`` begins."""

    def __init__(self, cancel_at):
        super().__init__()
        self.cancel_at = cancel_at
        self.seen = {"progress": []}
        self.progressChanged.connect(self.seen["progress"].append)

    def setProgressText(self, text):
        super().setProgressText(text)
        if text == self.cancel_at:
            self.press_cancel()

    def press_cancel(self):
        if not self.isCanceled():
            self.seen.update(children_before=children(), cancelled=time.perf_counter())
            self.cancel()


def run(name, parameters, cancel_at=None, cancel_if_exists=None):
    """Run as a background task, and load the results."""
    feedback = Feedback(cancel_at)
    chosen = algorithm(name)
    began = time.perf_counter()
    context = dataobjects.createContext(feedback)
    loop = QEventLoop()
    outcome = feedback.seen
    parameters = {key: typed(value) for key, value in parameters.items()}
    valid, message = chosen.checkParameterValues(parameters, context)
    if not valid:
        return {"ok": False, "log": message}
    task = core.QgsProcessingAlgRunnerTask(chosen, parameters, context, feedback)

    def finish(ok, results):
        outcome.update(ok=ok, results=results, ended=time.perf_counter())
        loop.quit()

    def watch_file():
        if Path(cancel_if_exists).exists():
            feedback.press_cancel()

    timer = QTimer(interval=20, timeout=watch_file)
    if cancel_if_exists:
        timer.start()
    task.executed.connect(finish)
    core.QgsApplication.taskManager().addTask(task)
    loop.exec()
    timer.stop()
    before = set(project.mapLayers())
    handleAlgorithmResults(chosen, context, feedback)
    loaded = [node.layer() for node in project.layerTreeRoot().findLayers() if node.layerId() not in before]
    outcome.update(loaded={layer.name(): layer.id() for layer in loaded}, log=feedback.textLog(), children=children())
    return outcome | {"seconds": time.perf_counter() - began, "loading": time.perf_counter() - outcome["ended"]}


def run_from_console(name, parameters):
    results = processing.run(f"sthelix:{name}", parameters)
    layers = {key: value for key, value in results.items() if isinstance(value, core.QgsVectorLayer)}
    return {key: [layer.providerType(), layer.featureCount(), layer.renderer().type()] for key, layer in layers.items()}


def _close_when_done(dialog):
    for _ in range(round(_DIALOG_TIMEOUT_S / _POLL_S)):
        wait(_POLL_S)
        if dialog.runButton().isEnabled():
            break
    dialog.close()


def run_in_dialog(name, parameters):
    """Fill in the dialog and press Run, so that every other value is what its widget gives."""
    before = set(project.mapLayers())
    dialog = AlgorithmDialog(algorithm(name), parent=iface.mainWindow())
    dialog.setParameters(parameters)
    dialog.show()
    dialog.runButton().click()
    _close_when_done(dialog)
    return {layer.name(): key for key, layer in project.mapLayers().items() if key not in before}


def run_batch(name, rows):
    chosen = algorithm(name)
    dialog = BatchAlgorithmDialog(chosen, parent=iface.mainWindow())
    panel = dialog.mainWidget()
    for row, parameters in enumerate(rows):
        if row >= panel.batchRowCount():
            panel.addRow()
        for key, value in parameters.items():
            column = panel.parameter_to_column[key]
            if chosen.parameterDefinition(key).isDestination():
                panel.tblParameters.cellWidget(row + 1, column).setValue(value)
            else:
                panel.wrappers[row][column].setParameterValue(value, dataobjects.createContext())
    dialog.show()
    dialog.runAlgorithm()
    _close_when_done(dialog)


def run_model(steps):
    """``steps`` are algorithms with their parameters, in which ``[step, output]`` is an earlier step's output."""
    model = core.QgsProcessingModelAlgorithm("chain")
    for number, (identifier, parameters) in enumerate(steps):
        child = core.QgsProcessingModelChildAlgorithm(identifier)
        child.setChildId(str(number))
        for key, value in parameters.items():
            child.addParameterSources(key, [_model_source(value)])
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    return processing.run(model, {})["CHILD_RESULTS"]


def _model_source(value):
    if isinstance(value, list):
        step, output = value
        return core.QgsProcessingModelChildParameterSource.fromChildOutput(str(step), output)
    return core.QgsProcessingModelChildParameterSource.fromStaticValue(value)


def form(name):
    """An algorithm's parameters and help, and what its dialog gives when nothing is touched."""
    chosen = algorithm(name)
    flags = core.QgsProcessingParameterDefinition.Flag
    dialog = AlgorithmDialog(algorithm(name), parent=iface.mainWindow())
    wrappers = dialog.mainWidget().wrappers
    parameters = {
        each.name(): {
            "type": each.type(),
            "label": each.description(),
            "advanced": bool(each.flags() & flags.FlagAdvanced),
            "has_widget": each.name() in wrappers,
        }
        for each in chosen.parameterDefinitions()
    }
    dialog.close()
    return {"parameters": parameters, "help": chosen.shortHelpString()}


def _settings(layer, between):
    settings = core.QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setOutputSize(QSize(600, 600))
    settings.setExtent(layer.extent().buffered(layer.extent().width() / 20 + 1e-6))
    if between:
        settings.setIsTemporal(True)
        start = typed({"time": between[0]})
        end = typed({"time": between[1]})
        settings.setTemporalRange(core.QgsDateTimeRange(start, end, includeBeginning=True, includeEnd=False))
    return settings


def drawn(identifier, between=None, points=()):
    """Render a layer, at all times or ``between`` two: which features were drawn, and the colours at some points."""
    layer = project.mapLayer(identifier)
    seen = set()

    class Handler(core.QgsRenderedFeatureHandlerInterface):
        def handleRenderedFeature(self, feature, bounds, context):
            seen.add(feature.id())

    settings = _settings(layer, between)
    handler = Handler()
    settings.addRenderedFeatureHandler(handler)
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    wait_for = QEventLoop()
    job.finished.connect(wait_for.quit)
    if job.isActive():
        wait_for.exec()
    pixels = [settings.mapToPixel().transform(core.QgsPointXY(*point)) for point in points]
    image = job.renderedImage()
    return {
        "count": len(seen),
        "of": layer.featureCount(),
        "colours": [image.pixelColor(int(pixel.x()), int(pixel.y())).getRgb()[:3] for pixel in pixels],
        "renderer": layer.renderer().type(),
        "temporal": layer.temporalProperties().isActive(),
        "in_3d": layer.renderer3D() is not None,
        "has_z": core.QgsWkbTypes.hasZ(layer.wkbType()),
    }


def save_own_style(uri):
    """Draw a layer with one plain symbol, and do what Save as Default does."""
    layer = core.QgsVectorLayer(uri, "mine", "ogr")
    layer.setRenderer(core.QgsSingleSymbolRenderer(core.QgsSymbol.defaultSymbol(layer.geometryType())))
    if ".gpkg" in uri:
        layer.saveStyleToDatabase("mine", "", True, "")
    else:
        layer.saveDefaultStyle()


def serve():
    asking, answering = map(int, os.environ.pop("STHELIX_PIPES").split())
    functions = dict(globals())
    if os.environ.get("STHELIX_SCRIPT"):
        import runpy

        functions |= runpy.run_path(os.environ["STHELIX_SCRIPT"], functions)
    with os.fdopen(asking) as requests, os.fdopen(answering, "w") as answers:
        for line in requests:
            name, arguments, keywords = json.loads(line)
            try:
                answer = None, functions[name](*arguments, **keywords)
            except Exception:
                answer = traceback.format_exc(), None
            print(json.dumps(answer, default=str), file=answers, flush=True)
    os._exit(0)


sys.excepthook = sys.__excepthook__  # QGIS's own opens a dialog, which nobody would close
QTimer.singleShot(0, serve)
