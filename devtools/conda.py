"""Prefixes of conda-forge packages."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from devtools.cache import downloaded


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    files: list[str]
    licence_texts: Path


def prefix(name: str, specs: Sequence[str], baked_prefix: str | None = None) -> Path:
    """Installs the packages. `{platform}` in a spec is conda's name for this machine, such as linux-64.

    `baked_prefix` is written into the files wherever they would name the folder that they are installed in.
    """
    return downloaded(name, (specs, baked_prefix), lambda folder: _install(folder, specs, baked_prefix))


def packages(folder: Path) -> list[Package]:
    records = [json.loads(file.read_text()) for file in sorted(folder.glob("conda-meta/*.json"))]
    return [
        Package(
            record["name"], record["version"], record["license"], record["files"], folder / "licenses" / record["name"]
        )
        for record in records
    ]


def _install(folder: Path, specs: Sequence[str], baked_prefix: str | None) -> None:
    # Imported late, since a run that finds everything cached should start at once.
    import asyncio

    from rattler import Platform, VirtualPackage, install, solve

    async def solve_and_install() -> None:
        wanted = [spec.format(platform=Platform.current()) for spec in specs]
        records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
        await install(records, target_prefix=folder, alternative_target_prefix=baked_prefix, show_progress=False)

    asyncio.run(solve_and_install())
    _keep_licence_texts(folder)


def _keep_licence_texts(folder: Path) -> None:
    """They are not installed: they stay in rattler's own cache, which the user may clear."""
    for file in folder.glob("conda-meta/*.json"):
        record = json.loads(file.read_text())
        texts = Path(record["extracted_package_dir"]) / "info" / "licenses"
        if texts.is_dir():
            shutil.copytree(texts, folder / "licenses" / record["name"])
