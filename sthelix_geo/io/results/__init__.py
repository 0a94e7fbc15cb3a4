"""Results as files, written whole or not at all, and read back.

`writing` and `reading` are the ways in. `stored` and `versions` define the format, and `names` finds the result that
a file belongs to. `geopackage`, `shapefile` and `geoparquet` each write one format, and `styles` adds QGIS's styles.
`atomic` and `locks` keep what was there safe from a failed write, and from a second writer.
"""
