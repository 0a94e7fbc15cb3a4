"""Tables of features, read as outlines or as the fixes of tracks."""
