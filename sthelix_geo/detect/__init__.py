"""Objects found in pixels."""
