"""The QGIS plugin. It imports only QGIS and the standard library, runs on Python 3.7, and does its work in a child."""


def classFactory(iface: object) -> object:
    from .provider import Plugin

    return Plugin()
