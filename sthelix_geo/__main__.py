"""``python -m sthelix_geo``."""

from sthelix_geo.cli import run

if __name__ == "__main__":
    raise SystemExit(run())
