"""Videos, pictures and colour rasters, read as clips. `opening.open_clip` is the way in."""
