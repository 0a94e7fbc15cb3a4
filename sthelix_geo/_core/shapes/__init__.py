"""Plane geometry on flat arrays, for many outlines at once."""
