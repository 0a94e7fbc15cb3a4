"""Objects found in the pixels of a frame.

A `detector.Detector` says which pixels belong together. `blobs` does the rest for every detector: it leaves out small
objects, traces and measures the others, and hands them to the tracker as a `snapshot.Snapshot`.
"""
