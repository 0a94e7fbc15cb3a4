"""Tracking: outlines are linked through time into objects.

A *blob* is an outline that has been observed, and does not yet belong to an object. A *track* is what is remembered of
one object. Where several objects are in one blob, the largest is the *host* and the others are its *guests*.

`tracker` takes the snapshots in order, and `frame_step` does the work of each one:

1. Predict where each track is (`kalman`, `borrowing`).
2. Find the blobs within its gate (`gating`), measure each pair (`evidence`) and score it (`candidates`).
3. Take the best one-to-one assignment.
4. Where several tracks are in one blob, let them share it (`passing`, `contact`) or merge them.
5. Start a track for each blob that is left, and update the others (`updating`).

`lineage` holds the splits and merges, and `dormant` the vector objects that have long been unseen.

Positions, lengths and areas are in the units of the CRS, unless a name ends in ``_m``. Thresholds are relative to an
object's own size and speed. They were found by trial, and the note at each says what it decides.
"""
