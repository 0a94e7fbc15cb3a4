"""`build`: from any source, through the record of a run, to helixes."""
