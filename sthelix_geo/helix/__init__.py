"""Identified outlines made into spines and prongs."""
