"""Compiles the Java port: the loader once, and the adapter for each Neo4j line."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devtools import toolchain
from devtools.cache import fingerprint, refreshed
from devtools.commands import output_of, say
from devtools.project import BUILD, DESCRIPTOR, files_under
from devtools.releases import LINES, Line

# Neo4j's jars name class paths and annotations that they do not ship, hence the two exceptions.
OPTIONS = ["-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-encoding", "UTF-8", "-g"]
QUICK_START = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]


def loader_classes() -> Path:
    return _compiled("loader", LINES["5"], files_under(DESCRIPTOR / "loader", ".java"), [])


def adapter_classes() -> dict[str, Path]:
    """The folder of classes for each line. An adapter may use the loader's classes."""
    loader = loader_classes()

    def compile_for(line: Line) -> Path:
        name = f"line-{line.name}"
        sources = files_under(DESCRIPTOR / "adapter", ".java") + files_under(DESCRIPTOR / name, ".java")
        return _compiled(name, line, sources, [loader])

    with ThreadPoolExecutor() as pool:
        return dict(zip(LINES, pool.map(compile_for, LINES.values()), strict=True))


def _compiled(name: str, line: Line, sources: list[Path], class_folders: list[Path]) -> Path:
    javac = toolchain.java_home(line.java_release) / "bin" / "javac"
    class_path = os.pathsep.join(map(str, [*class_folders, line.jars() / "*"]))
    options = [*OPTIONS, "--release", str(line.java_release), "--class-path", class_path]

    def compile_into(folder: Path) -> None:
        if sources:
            say(f"  JAVAC    {name}")
            output_of([javac, *QUICK_START, *options, "-d", folder, *sources])

    inputs = sources + [file for folder in class_folders for file in files_under(folder)]
    return refreshed(BUILD / "java" / name, fingerprint((javac, options), inputs), compile_into)
