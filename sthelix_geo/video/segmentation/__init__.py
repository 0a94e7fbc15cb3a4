"""Strands: patches of like colour and motion, found by hierarchical mean shift."""
