"""Raster files and arrays, read as frames."""
