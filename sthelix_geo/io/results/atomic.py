"""Files that are replaced whole or not at all, by one writer at a time."""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sthelix_geo.errors import OutputError
from sthelix_geo.io.results.locks import Swap, as_refusal, locked, staging_folder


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
def staging(path: Path) -> Iterator[Path]:
    """An empty folder beside ``path``, held under its lock and removed afterwards."""
    folder = staging_folder(path)
    with locked(path), as_refusal(path):
        Swap(folder).clear()  # what a killed run left
        folder.mkdir()
        try:
            yield folder
        finally:
            Swap(folder).clear()


def _flush(finished: Path) -> None:
    with finished.open("rb+") as file:
        os.fsync(file.fileno())


def put_in_place(finished: Path, target: Path) -> None:
    """Replace ``target`` in one step, keeping its permissions and following a link."""
    target = target.resolve()
    _flush(finished)
    logged = target.with_name(target.name + "-wal").exists()
    if target.exists() and logged:
        # A program has this database open. A new file under its log would be corrupted; a transaction is safe.
        copy_database(finished, target)
        return
    if target.exists():
        shutil.copymode(target, finished)
    else:
        for stale in ("-wal", "-shm", "-journal"):  # a deleted database's log would be played into the new one
            target.with_name(target.name + stale).unlink(missing_ok=True)
    finished.replace(target)


def put_all_in_place(folder: Path, targets: list[Path]) -> None:
    """Replace a set of files by their namesakes in the staging ``folder``. A target that has none is removed."""
    for target in targets:
        if (finished := folder / target.name).exists():
            _flush(finished)
            if target.exists():
                shutil.copymode(target, finished)
    Swap(folder).run([target.name for target in targets])


@contextmanager
def revising(path: Path, draft: Path) -> Iterator[None]:
    """Copy a database to ``draft`` for changing. Refuse afterwards if another program has saved to it meanwhile."""
    with closing(sqlite3.connect(path, timeout=10)) as watcher:
        before = watcher.execute("PRAGMA data_version").fetchone()
        copy_database(path, draft)
        yield
        if watcher.execute("PRAGMA data_version").fetchone() != before:
            raise OutputError(f"Another program saved to {path} meanwhile, and its changes are kept. Run again.")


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
