"""Drawn outlines, followed through a clip by snakes."""
