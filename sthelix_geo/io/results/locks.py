"""One writer at a time for each output, and the undoing of what a killed writer left half done."""

import json
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sthelix_geo._core.units import SECONDS_PER_MINUTE
from sthelix_geo.errors import OutputError

_PATIENCE_MINUTES = 10  # long enough for most other runs to end, and a run that hangs is still reported
_TRIES_PER_S = 10  # often enough that a waiting run loses little time

_held: set[tuple[int, Path]] = set()
"""Each thread and path for which this process holds the lock, so that a thread may ask for its own lock again."""


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other run is changing ``path``, and keep the others out. A killed run frees its lock."""
    path = Path(path).resolve()
    claim = (threading.get_ident(), path)
    if claim in _held:
        yield
        return

    lock_file = path.with_name(f".{path.name}.lock")
    with as_refusal(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = _acquire(lock_file, path)
    _held.add(claim)
    try:
        yield
    finally:
        _held.remove(claim)
        _release(lock, lock_file)


def _acquire(lock_file: Path, path: Path) -> sqlite3.Connection:
    for _ in range(_PATIENCE_MINUTES * SECONDS_PER_MINUTE * _TRIES_PER_S):
        lock = _try_to_lock(lock_file)
        if lock is not None:
            return lock
        time.sleep(1 / _TRIES_PER_S)
    raise OutputError(f"Another run has been writing {path} for {_PATIENCE_MINUTES} minutes. Try again when it ends.")


def _try_to_lock(lock_file: Path) -> sqlite3.Connection | None:
    """The lock is a transaction on an empty database, since SQLite's file lock works alike on every system."""
    lock = sqlite3.connect(lock_file, timeout=0, isolation_level=None)
    try:
        opened = lock_file.stat()
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        # The last holder may have removed the file meanwhile. A lock on a removed file keeps nobody out.
        if os.path.samestat(opened, lock_file.stat()):
            return lock
    except FileNotFoundError:
        pass
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_BUSY" and lock_file.exists():
            raise
    lock.close()
    return None


def _release(lock: sqlite3.Connection, lock_file: Path) -> None:
    # The file is removed while it is still locked, so that it cannot be taken from the next holder. Windows removes
    # no open file, so there it is closed first, and stays if a waiting run has opened it.
    if os.name == "nt":
        lock.close()
    with suppress(OSError):
        lock_file.unlink()
    lock.close()


@contextmanager
def as_refusal(path: Path) -> Iterator[None]:
    """Turn a failure of the disk or of SQLite into an `OutputError` that says what to check."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise OutputError(
            f"{path} cannot be written ({error}), and is as it was. Check the free space and your rights there, and "
            "close any program that has it open."
        ) from error


def staging_folder(path: Path) -> Path:
    """The hidden folder in which the drafts of ``path`` are written."""
    return path.with_name(f".{path.name}.partial")


class Swap:
    """Replaces several files by the drafts in a staging folder beside them. No system does that in one step.

    All old files are moved away before a new one comes, so the two sets never mix. They wait in a folder whose name
    tells how far the swap got:

    - ``leaving``: old files are being moved in, and no new file is in place.
    - ``left``: all old files are in, and new files are being put in place.
    - ``replaced``: the swap is finished.

    So `clear` can undo a swap from any point, even if an earlier `clear` was interrupted too.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._home = folder.parent
        self._names_file = folder / "names"
        self._leaving = folder / "leaving"
        self._left = folder / "left"
        self._replaced = folder / "replaced"

    @property
    def is_half_done(self) -> bool:
        return self._leaving.exists() or self._left.exists()

    def run(self, names: list[str]) -> None:
        """Swap the files of these names. The last one leaves first and comes last, so it should be the index."""
        self._names_file.write_text(json.dumps(names), encoding="utf-8")
        self._leaving.mkdir()
        for name in reversed(names):
            old = self._home / name
            if os.path.lexists(old):
                old.replace(self._leaving / name)
        self._leaving.replace(self._left)

        for name in names:
            draft = self._folder / name
            if draft.exists():
                draft.replace(self._home / name)
        self._left.replace(self._replaced)

    def clear(self) -> None:
        """Put the old files back, unless the swap was finished. Then remove the staging folder."""
        if self._left.exists():
            self._remove_new_files()
            self._left.replace(self._leaving)
        if self._leaving.exists():
            self._restore_old_files()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _remove_new_files(self) -> None:
        names = json.loads(self._names_file.read_text(encoding="utf-8"))
        for name in reversed(names):
            new = self._home / Path(name).name  # the list was read from the disk, and must lead to no other folder
            new.unlink(missing_ok=True)

    def _restore_old_files(self) -> None:
        index_last = sorted(self._leaving.iterdir(), key=lambda file: file.suffix == ".json")
        for file in index_last:
            file.replace(self._home / file.name)


def settle(path: Path) -> None:
    """Wait for a swap of the files of ``path`` to end, or undo it if its run was killed."""
    swap = Swap(staging_folder(path.resolve()))
    if swap.is_half_done:
        with locked(path), as_refusal(path):
            swap.clear()
