"""``python -m docs.reference``."""

from pathlib import Path

from docs.reference import GENERATORS

_CHECKOUT = Path(__file__).parent.parent.parent

if __name__ == "__main__":
    for name, generate in GENERATORS.items():
        (_CHECKOUT / name).write_text(generate(), encoding="utf-8", newline="\n")
