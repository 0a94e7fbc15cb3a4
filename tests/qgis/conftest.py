collect_ignore = ["inside.py"]  # it runs in QGIS's own Python
