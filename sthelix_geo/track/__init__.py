"""Outlines linked through time into objects."""
