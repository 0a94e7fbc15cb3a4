"""``python -m sthelix_geo``."""

from sthelix_geo.commands.cli import run

if __name__ == "__main__":
    raise SystemExit(run())
