"""What qgis.py has the desktop show. This runs inside QGIS, beside the functions of tests/support/inside_qgis.py."""

# ruff: noqa: F821

import qgis._3d  # noqa: F401  # before any 3D view is asked for, or QGIS 3.44 crashes
from qgis import core
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QApplication, QDockWidget, QSplitter, QToolBar, QToolButton

window, canvas = iface.mainWindow(), iface.mapCanvas()


def _dock(name):
    return window.findChild(QDockWidget, name)


def _grab(path):
    iface.messageBar().clearWidgets()
    wait(2)
    QApplication.primaryScreen().grabWindow(0).save(path)


def arrange():
    for bar in window.findChildren(QToolBar):
        if bar.parent() is window and bar.objectName() not in ("mFileToolBar", "mMapNavToolBar", "mAttributesToolBar"):
            bar.hide()
    _dock("Browser").hide()
    window.showNormal()
    window.setFixedSize(1280, 800)
    window.move(0, 0)
    wait(1)
    window.resizeDocks([_dock("Layers")], [340], Qt.Orientation.Horizontal)


def dialog(path, name, parameters):
    toolbox = _dock("ProcessingToolbox")
    toolbox.show()
    toolbox.searchBox.setText("helix")
    _dock("Layers").hide()
    window.resizeDocks([toolbox], [300], Qt.Orientation.Horizontal)
    shown = AlgorithmDialog(algorithm(name), parent=window)
    shown.setParameters(parameters)
    shown.show()
    shown.setGeometry(8, 70, 960, 700)
    shown.findChild(QSplitter).setSizes([580, 380])
    _grab(path)
    shown.close()
    toolbox.hide()
    _dock("Layers").show()


def _frame():
    layer = project.mapLayersByName("Outlines")[0]
    wait(0.5)
    project.setCrs(layer.crs())
    window.resizeDocks([_dock("Layers")], [340], Qt.Orientation.Horizontal)
    wait(0.5)
    canvas.setExtent(layer.extent().buffered(layer.extent().height() / 25))
    canvas.refresh()
    iface.layerTreeView().expandAll()
    return layer


def result(path, source):
    project.removeMapLayer(source)
    _frame()
    _grab(path)


def animation(path, hours, frame):
    _dock("Temporal Controller").show()
    controller = canvas.temporalController()
    controller.setNavigationMode(core.Qgis.TemporalNavigationMode.Animated)
    controller.setTemporalExtents(core.QgsTemporalUtils.calculateTemporalRangeForProject(project))
    controller.setFrameDuration(core.QgsInterval(hours, core.Qgis.TemporalUnit.Hours))
    controller.setCurrentFrameNumber(frame)
    window.resizeDocks([_dock("Temporal Controller")], [110], Qt.Orientation.Vertical)
    _frame()
    _grab(path)
    controller.setNavigationMode(core.Qgis.TemporalNavigationMode.Disabled)
    _dock("Temporal Controller").hide()


def cube(path):
    extent = _frame().extent()
    wait(1)
    view = iface.createNewMapCanvas3D("Space-time cube")
    wait(3)
    for button in QApplication.allWidgets():
        if isinstance(button, QToolButton) and "Dock 3D" in button.toolTip():
            panel = button.window()
    panel.setGeometry(350, 62, 930, 712)
    top = project.mapLayersByName("Spines")[0].extent3D().zMaximum()
    centre = view.mapSettings().mapToWorldCoordinates(
        core.QgsVector3D(extent.center().x(), extent.center().y(), top * 0.42)
    )
    view.cameraController().setLookingAtPoint(centre, top * 1.8, 66, 20)
    wait(8)
    _grab(path)
