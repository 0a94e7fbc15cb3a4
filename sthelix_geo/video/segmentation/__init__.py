"""Strands: patches of like colour and motion, found by hierarchical mean shift.

The method follows DeMenthon, "Spatio-temporal segmentation of video by hierarchical mean shift analysis" (2002).
`finding` runs these steps in turn:

1. `shots` shrinks the frames to a working size, measures their optical flow and finds the cuts.
2. `windows` takes a few frames at a time, and clusters the `features` of their pixels with `meanshift`.
3. `window_links` splits the clusters into connected `regions`, merges those with `region_merging`, and carries their
   ids from one window to the next.
4. `tracing` brings the labels back to full size with `enlarge`, and outlines them.
5. `axes` fits a straight line through space and time to each strand.
"""
