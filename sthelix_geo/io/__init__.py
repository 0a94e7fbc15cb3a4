"""Files: inputs are checked once where they enter, and results are written whole or not at all."""
