"""The list of the libraries bundled in the jar, and their licence texts."""

from pathlib import Path

from devtools import conda, native, toolchain
from devtools.project import files_under

HEADING = """\
Weir's jar carries these libraries, as built by conda-forge, stripped of symbols and renamed.
Their licence texts are in licenses/<name>/ beside this file.
"""


def notices(libraries: list[Path]) -> dict[str, bytes]:
    """The content of each file, by its path under META-INF/weir."""
    files = {}
    listing = HEADING
    for package in conda.packages(toolchain.libraries()):
        names = [native.bundled_name(library.name) for library in libraries if f"lib/{library.name}" in package.files]
        if names:
            listing += (
                f"\n{package.name} {package.version}\n  Licence: {package.licence}\n  Files: {', '.join(names)}\n"
            )
            for text in files_under(package.licence_texts):
                files[f"licenses/{package.name}/{text.relative_to(package.licence_texts)}"] = text.read_bytes()
    return files | {"THIRD-PARTY.txt": listing.encode()}
