"""Drawn outlines, followed through a clip by differential snakes.

A snake is an outline that settles on the edges of each new picture, held by a spring to its last shape. The method is
that of Stefanidis, Eickhorst and Agouris, "Spatiotemporal analysis with ST helixes" (2004).

`following` runs it. `drawing` reads the user's polygons, and `starting` makes a `snake` of each. On every further frame
`correlation` finds how far the object shifted, and `settling` fits the snake to it: it samples `profiles` along the
normals, and finds their least energy with `energy_search`. `sighting` puts the result on the ground.

Points are (column, row) in pixels, and pictures are arrays of (row, column, channel). A large object is looked at in
*zoomed pixels*, each the mean of a square of pixels, so that the work does not grow with its size.
"""
