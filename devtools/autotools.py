"""The C build, in one folder under build/ for each configuration."""

import os
from collections.abc import Mapping
from pathlib import Path

from devtools import toolchain
from devtools.cache import fingerprint, locked, refreshed
from devtools.commands import CORES, output_of, run, say
from devtools.project import BUILD, ROOT

CONFIGURATIONS = {"plain": ["--enable-werror"], "sanitized": ["--enable-werror", "--enable-sanitizers"]}


def make(configuration: str, *targets: str, env: Mapping[str, str] | None = None, quiet: bool = False) -> Path:
    """Returns the build folder. With `quiet`, make's output is shown only if it fails."""
    environment = toolchain.autotools_environment() | dict(env or {})
    command = ["make", f"--jobs={CORES}", "--silent", "--keep-going", "--output-sync", *targets]
    with locked(BUILD / "autotools"):
        folder = _configured(configuration)
        (output_of if quiet else run)(command, cwd=folder, env=environment)
    return folder


def _configured(configuration: str) -> Path:
    """Once the folder is configured, make itself follows changes to configure.ac and the .am files."""
    environment = toolchain.autotools_environment()
    options = CONFIGURATIONS[configuration]

    def configure(folder: Path) -> None:
        say(f"Configuring {folder.relative_to(ROOT)}")
        output_of([os.path.relpath(ROOT / "configure", folder), *options], cwd=folder, env=environment)

    if not all((ROOT / name).exists() for name in ("configure", "Makefile.in", "build-aux/ltmain.sh")):
        (ROOT / "build-aux" / "m4").mkdir(parents=True, exist_ok=True)
        output_of(["autoreconf", "--install", "--force"], env=environment)
    key = fingerprint((ROOT, options, environment | {"PATH": ""}))
    return refreshed(BUILD / configuration, key, configure)
