"""Folders that are made once for a given set of inputs."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from devtools.commands import say

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weir"


def fingerprint(facts: object, files: Iterable[Path] = ()) -> str:
    digest = hashlib.sha256(repr(facts).encode())
    for file in files:
        digest.update(bytes(file) + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:12]


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other runs of ./dev away from `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(path.name + ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def refreshed(folder: Path, key: str, fill: Callable[[Path], None]) -> Path:
    """Empties and fills the folder, unless it was last filled to completion under the same key."""
    stamp = folder.with_name(folder.name + ".key")
    with locked(folder):
        if not (folder.is_dir() and stamp.exists() and stamp.read_text() == key):
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            stamp.write_text(key)
    return folder


def downloaded(name: str, specs: object, fill: Callable[[Path], None]) -> Path:
    """A folder in the user's cache, shared by every checkout that asks for the same specs."""

    def announce_and_fill(folder: Path) -> None:
        say(f"Fetching {name} into {folder}")
        fill(folder)

    key = fingerprint(specs)
    return refreshed(CACHE / f"{name}-{key}", key, announce_and_fill)
