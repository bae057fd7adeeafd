"""Makes libweir.so and the libraries it needs into a set that loads from one folder on any machine with glibc.

Each library is renamed, so that one of the same name that the JVM or the system has loaded cannot stand in for it.
"""

import re
import shutil
from pathlib import Path

from devtools import toolchain
from devtools.commands import Failure, output_of


def bundled_name(soname: str) -> str:
    return soname if soname == "libweir.so" else "libweir-" + soname.removeprefix("lib")


def direct_dependencies(library: Path) -> list[Path]:
    """Those that must be bundled. The others are parts of glibc."""
    dynamic_section = output_of([toolchain.gnu_tool("readelf"), "--dynamic", library], env={"LC_ALL": "C"})
    names = re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic_section)
    if any(name.startswith("libstdc++") for name in names):
        raise Failure(f"{library.name} needs the C++ library, which cannot be kept apart from the JVM's own")
    return [path for name in names if (path := toolchain.libraries() / "lib" / name).exists()]


def closure(libraries: list[Path]) -> list[Path]:
    found: set[Path] = set()
    pending = list(libraries)
    while pending:
        if (library := pending.pop()) not in found:
            found.add(library)
            pending += direct_dependencies(library)
    return sorted(found)


def relocate(library: Path, folder: Path) -> Path:
    """Writes a stripped and renamed copy that seeks its dependencies beside itself."""
    copy = folder / bundled_name(library.name)
    shutil.copyfile(library, copy)
    # In this order: strip can damage a file that patchelf has rearranged.
    output_of([toolchain.gnu_tool("strip"), "--strip-unneeded", copy])
    patchelf = toolchain.tools() / "bin" / "patchelf"
    output_of([patchelf, "--set-soname", copy.name, copy])
    for dependency in direct_dependencies(library):
        output_of([patchelf, "--replace-needed", dependency.name, bundled_name(dependency.name), copy])
    output_of([patchelf, "--force-rpath", "--set-rpath", "$ORIGIN", copy])
    return copy
