"""``python -m sthelix_geo``."""

from sthelix_geo.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
