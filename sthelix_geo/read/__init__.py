"""Files and tables, checked once and turned into outlines, fixes or frames."""
