"""Videos, pictures and colour rasters, read as clips."""
