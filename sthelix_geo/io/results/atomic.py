"""Replacing files whole or not at all.

A file is written as a draft in a staging folder beside its target, and takes the target's place only when finished.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sthelix_geo.errors import OutputError
from sthelix_geo.io.results.locks import Swap, as_refusal, locked, staging_folder

_BUSY_TIMEOUT_S = 10  # how long to wait for a program, such as QGIS, that is saving to the same database
_SQLITE_LOGS = ("-wal", "-shm", "-journal")  # what SQLite adds to a database's name for the files beside it


def refuse_loss(targets: Iterable[Path], *, overwrite: bool, inputs: Iterable[Path]) -> None:
    """Refuse to write over an input or a folder, or over anything else without ``overwrite``."""
    existing = [target for target in targets if target.exists()]
    if not existing:
        return
    sources = [source for source in inputs if Path(source).exists()]
    for target in existing:
        if any(target.samefile(source) for source in sources):
            raise OutputError(f"{target} is an input, and an input is never overwritten. Choose another output.")
        if target.is_dir():
            raise OutputError(f"{target} is a folder. Give the name of a file.")
    if not overwrite:
        raise OutputError(f"{existing[0]} exists. Choose another name, or give `overwrite` to replace it.")


@contextmanager
def whole_file(path: str | os.PathLike[str], *, overwrite: bool, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Give a draft to write to, which becomes ``path`` only if all goes well."""
    target = Path(path).resolve()
    with staging(target) as folder:
        refuse_loss([target], overwrite=overwrite, inputs=inputs)
        draft = folder / target.name
        yield draft
        put_in_place(draft, target)


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """Lock ``path``, and give an empty folder beside it that is removed afterwards."""
    folder = staging_folder(path)
    with locked(path), as_refusal(path):
        Swap(folder).clear()  # a killed run may have left one
        folder.mkdir()
        try:
            yield folder
        finally:
            Swap(folder).clear()


def put_in_place(draft: Path, target: Path) -> None:
    """Replace ``target`` in one step, keeping its permissions and following a link."""
    target = target.resolve()
    _flush(draft)
    if not target.exists():
        # SQLite would apply the log of a deleted database to the new one.
        for log in _SQLITE_LOGS:
            target.with_name(target.name + log).unlink(missing_ok=True)
        draft.replace(target)
    elif _has_write_ahead_log(target):
        # A program has this database open. Its log would corrupt a new file, but a transaction is safe.
        copy_database(draft, target)
    else:
        shutil.copymode(target, draft)
        draft.replace(target)


def put_all_in_place(folder: Path, targets: list[Path]) -> None:
    """Replace a set of files by the drafts of the same names in ``folder``. A target without a draft is removed."""
    for target in targets:
        draft = folder / target.name
        if not draft.exists():
            continue
        _flush(draft)
        if target.exists():
            shutil.copymode(target, draft)
    Swap(folder).run([target.name for target in targets])


def _flush(draft: Path) -> None:
    """Wait until a file is on the disk, so that a power cut cannot leave half of it in the target's place."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())


def _has_write_ahead_log(database: Path) -> bool:
    return database.with_name(database.name + "-wal").exists()


def open_database(path: Path) -> closing[sqlite3.Connection]:
    """A connection for a ``with`` block, to a database that another program may be using."""
    return closing(sqlite3.connect(path, timeout=_BUSY_TIMEOUT_S))


@contextmanager
def revising(path: Path, draft: Path) -> Iterator[None]:
    """Copy a database to ``draft`` for changing. Refuse afterwards if another program has saved to it meanwhile."""
    with open_database(path) as watcher:
        version = _data_version(watcher)
        copy_database(path, draft)
        yield
        if _data_version(watcher) != version:
            raise OutputError(f"Another program saved to {path} meanwhile, and its changes are kept. Run again.")


def _data_version(database: sqlite3.Connection) -> int:
    """A number that changes whenever another connection saves to the database."""
    return database.execute("PRAGMA data_version").fetchone()[0]


def copy_database(source: Path, target: Path) -> None:
    """Copy a database in one transaction, which is safe while other programs have either of them open."""

    def give_up_if_busy(status: int, remaining: int, total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):  # else `backup` would try for ever
            raise sqlite3.OperationalError("another program is editing it")

    with open_database(source) as original, open_database(target) as copy:
        original.backup(copy, progress=give_up_if_busy)
