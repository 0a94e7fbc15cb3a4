"""One writer at a time for each output, and the undoing of what a killed one left half done."""

import json
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sthelix_geo.errors import OutputError

_PATIENCE_S = 600
_held: set[tuple[int, Path]] = set()


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other run is changing ``path``, and keep the others out. A killed run lets go by itself."""
    path = Path(path).resolve()
    key, lock = (threading.get_ident(), path), path.with_name(f".{path.name}.lock")
    if key in _held:
        yield
        return
    with as_refusal(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        holder = _acquire(lock, path)
    _held.add(key)
    try:
        yield
    finally:
        _held.remove(key)
        if os.name == "nt":  # which cannot remove an open file, and so cannot remove it from under a waiting run
            holder.close()
        with suppress(OSError):
            lock.unlink()
        holder.close()


def _acquire(lock: Path, path: Path) -> sqlite3.Connection:
    """SQLite's file lock is the one that works alike on every system."""
    for _ in range(_PATIENCE_S * 10):
        holder = sqlite3.connect(lock, timeout=0, isolation_level=None)
        try:
            opened = lock.stat()
            holder.execute("PRAGMA journal_mode = OFF")
            holder.execute("BEGIN EXCLUSIVE")
            if os.path.samestat(opened, lock.stat()):  # else its last holder has removed it meanwhile
                return holder
        except FileNotFoundError:
            pass
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" and lock.exists():
                raise
        holder.close()
        time.sleep(0.1)
    raise OutputError(f"Another run has been writing {path} for {_PATIENCE_S // 60} minutes. Try again when it ends.")


@contextmanager
def as_refusal(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise OutputError(
            f"{path} cannot be written ({error}), and is as it was. Check the free space and your rights there, and "
            "close any program that has it open."
        ) from error


def staging_folder(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


class Swap:
    """Replaces several files, which no system does in one step, by those in a staging folder beside them.

    The old files all leave before a new one comes, so the two sets never mix. The name of the folder that they wait in
    tells how far the swap got, and so `clear` can undo it from any point, however often that too is cut short.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._home, self._list = folder, folder.parent, folder / "names"
        self._leaving, self._left = folder / "leaving", folder / "left"

    @property
    def is_half_done(self) -> bool:
        return self._leaving.exists() or self._left.exists()

    def run(self, names: list[str]) -> None:
        self._list.write_text(json.dumps(names), encoding="utf-8")
        self._leaving.mkdir()
        for name in reversed(names):
            if os.path.lexists(self._home / name):
                (self._home / name).replace(self._leaving / name)
        self._leaving.replace(self._left)
        for name in names:
            if (self._folder / name).exists():
                (self._folder / name).replace(self._home / name)
        self._left.replace(self._folder / "replaced")

    def clear(self) -> None:
        """Put the old files back, unless the swap was finished; then remove the staging folder."""
        if self._left.exists():
            for name in reversed(json.loads(self._list.read_text(encoding="utf-8"))):
                (self._home / Path(name).name).unlink(missing_ok=True)
            self._left.replace(self._leaving)
        if self._leaving.exists():
            for file in sorted(self._leaving.iterdir(), key=lambda file: file.suffix == ".json"):
                file.replace(self._home / file.name)
        shutil.rmtree(self._folder, ignore_errors=True)


def settle(path: Path) -> None:
    """Wait for a swap of the files of ``path`` to end, or undo it if its run was killed."""
    swap = Swap(staging_folder(path.resolve()))
    if swap.is_half_done:
        with locked(path), as_refusal(path):
            swap.clear()
