"""Outlines at any time: between observations, from the helix alone, past the last one, and as arrival times."""
