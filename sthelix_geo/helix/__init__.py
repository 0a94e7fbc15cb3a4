"""The helix: the outlines of each object are made into a spine and prongs.

The model is that of Stefanidis, Eickhorst and Agouris, "Spatiotemporal analysis with ST helixes" (2004).

- The spine: `spine` chooses its nodes, by `fewest_nodes` or by `som`, and `shortcuts` measures how far the centres then
  lie from it. `legs` gives the speeds and turns.
- The prongs: `growth` leads the work. `origin` decides where growth is measured from, and `sectors` gives the radii
  from there. `visibility` and `alignment` deal with outlines that the edge of the data cuts. `prongs` and `factors`
  find the changes, `replay` says what a prong means, and `wedges` draws it.
"""
