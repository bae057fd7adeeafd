"""Where things are in the checkout."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
JAR = ROOT / "dist" / "weir.jar"
DESCRIPTOR = ROOT / "plugin-descriptor"


def files_under(folder: Path, *suffixes: str) -> list[Path]:
    """The files at any depth, in a fixed order: those with one of the suffixes, or all if none is given."""
    return sorted(path for path in folder.rglob("*") if path.is_file() and (not suffixes or path.suffix in suffixes))


def sources(*suffixes: str) -> list[Path]:
    """The project's own files of some kinds. Git is not asked, since a release archive is no repository."""
    generated = {"build", "build-aux", "dist", "autom4te.cache"}
    folders = sorted(path for path in ROOT.iterdir() if path.is_dir() and not path.name.startswith("."))
    return [file for folder in folders if folder.name not in generated for file in files_under(folder, *suffixes)]
