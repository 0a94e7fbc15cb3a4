"""Files that are replaced whole or not at all, by one writer at a time."""

import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sthelix_geo.errors import OutputError

_PATIENCE_S = 600
_held: set[tuple[int, Path]] = set()


def refuse_loss(targets: Iterable[Path], *, overwrite: bool, inputs: Iterable[Path]) -> None:
    """Refuse to write over an input, or over anything else without ``overwrite``."""
    existing = [target for target in targets if target.exists()]
    sources = [Path(source) for source in inputs if Path(source).exists()] if existing else []
    for target in existing:
        if any(target.samefile(source) for source in sources):
            raise OutputError(f"{target} is an input, and an input is never overwritten. Choose another output.")
        if target.is_dir():
            raise OutputError(f"{target} is a folder. Give the name of a file.")
    if existing and not overwrite:
        raise OutputError(f"{existing[0]} exists. Choose another name, or give `overwrite` to replace it.")


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other run is changing ``path``, and keep the others out. A killed run lets go by itself."""
    path = Path(path).resolve()
    key, lock = (threading.get_ident(), path), path.with_name(f".{path.name}.lock")
    if key in _held:
        yield
        return
    with _as_refusal(path):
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
def _as_refusal(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise OutputError(
            f"{path} cannot be written ({error}), and is as it was. Check the free space and your rights there, and "
            "close any program that has it open."
        ) from error


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """An empty folder beside ``path``, held under its lock and removed afterwards."""
    folder = path.with_name(f".{path.name}.partial")
    with locked(path), _as_refusal(path):
        shutil.rmtree(folder, ignore_errors=True)  # what a killed run left
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def put_in_place(finished: Path, target: Path) -> None:
    """Replace ``target`` in one step, keeping its permissions and following a link."""
    target = target.resolve()
    with finished.open("rb+") as file:
        os.fsync(file.fileno())
    if target.with_name(target.name + "-wal").exists() and target.exists():
        # A program has this database open. A new file under its log would be corrupted; a transaction is safe.
        copy_database(finished, target)
        return
    if target.exists():
        shutil.copymode(target, finished)
    else:
        for stale in ("-wal", "-shm", "-journal"):  # a deleted database's log would be played into the new one
            target.with_name(target.name + stale).unlink(missing_ok=True)
    finished.replace(target)


def copy_database(source: Path, target: Path) -> None:
    def give_up_if_busy(status: int, remaining: int, total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise sqlite3.OperationalError("another program is editing it")

    with closing(sqlite3.connect(source, timeout=10)) as old, closing(sqlite3.connect(target, timeout=10)) as new:
        old.backup(new, progress=give_up_if_busy)


@contextmanager
def whole_file(path: str | os.PathLike[str], *, overwrite: bool, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Give a path to write to, which becomes ``path`` only if all goes well."""
    path = Path(path).resolve()
    with staging(path) as folder:
        refuse_loss([path], overwrite=overwrite, inputs=inputs)
        yield folder / path.name
        put_in_place(folder / path.name, path)
