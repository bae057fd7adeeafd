"""Lays out dist/weir.jar."""

import platform
import shutil
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from devtools import native
from devtools.cache import fingerprint, locked, refreshed
from devtools.notices import notices
from devtools.project import BUILD, DESCRIPTOR, JAR, files_under

MANIFEST = b"Manifest-Version: 1.0\r\nImplementation-Title: Weir\r\n\r\n"
JAVA_ARCHITECTURE = {"x86_64": "amd64"}.get(platform.machine(), platform.machine())
NATIVE = f"META-INF/weir/native/linux-{JAVA_ARCHITECTURE}"


def write(library: Path, loader: Path, adapters: dict[str, Path]) -> None:
    entries = {str(file.relative_to(loader)): file for file in files_under(loader)}
    for file in files_under(DESCRIPTOR / "loader" / "META-INF"):
        entries[str(file.relative_to(DESCRIPTOR / "loader"))] = file
    # Neo4j links every .class file in a plugin, and the other line's adapter would not link.
    for line, classes in adapters.items():
        for file in files_under(classes):
            entries[f"META-INF/weir/line-{line}/{file.relative_to(classes).with_suffix('.bytecode')}"] = file
    base = _third_party_archive(library)

    def assemble(folder: Path) -> None:
        with ZipFile(shutil.copyfile(base, folder / JAR.name), "a") as archive:
            # Jersey finds the HTTP mount's package by its folder's entry.
            for package in sorted({str(file.parent.relative_to(loader)) for file in files_under(loader)}):
                _add(archive, f"{package}/", b"")
            for name, file in (entries | {f"{NATIVE}/{library.name}": native.relocate(library, folder)}).items():
                _add(archive, name, file.read_bytes())

    key = fingerprint(list(entries), [Path(__file__), base, library, *entries.values()])
    with locked(BUILD / "dist"):
        assembled = refreshed(BUILD / "jar", key, assemble) / JAR.name
        JAR.parent.mkdir(exist_ok=True)
        # Renamed into place, so that nobody copies half a jar.
        draft = JAR.with_suffix(".new")
        shutil.copy2(assembled, draft)
        draft.replace(JAR)


def _third_party_archive(library: Path) -> Path:
    """Most of the jar's bytes, compressed once, since they seldom change."""
    needed = native.direct_dependencies(library)

    def assemble(folder: Path) -> None:
        libraries = native.closure(needed)
        copies = [native.relocate(each, folder) for each in libraries]
        with ZipFile(folder / "base.zip", "w") as archive:
            _add(archive, "META-INF/MANIFEST.MF", MANIFEST)
            _add(archive, f"{NATIVE}/index", "".join(f"{file.name}\n" for file in [*copies, library]).encode())
            for copy in copies:
                _add(archive, f"{NATIVE}/{copy.name}", copy.read_bytes())
            for name, content in notices(libraries).items():
                _add(archive, f"META-INF/weir/{name}", content)

    recipe = [Path(__file__).with_name(name) for name in ("jar.py", "native.py", "notices.py")]
    return refreshed(BUILD / "third-party", fingerprint(needed, recipe), assemble) / "base.zip"


def _add(archive: ZipFile, name: str, content: bytes) -> None:
    """With ZipInfo's fixed date, the same sources give the same jar."""
    entry = ZipInfo(name)
    entry.external_attr = (0o40755 if entry.is_dir() else 0o644) << 16
    archive.writestr(entry, content, ZIP_DEFLATED)
