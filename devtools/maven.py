"""Folders of jars from Maven."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from devtools import toolchain, trust_store
from devtools.cache import CACHE, downloaded, locked
from devtools.commands import output_of

DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"


def jars(name: str, coordinates: Sequence[str]) -> Path:
    """A folder with each `group:artifact:version` and all that it needs at run time."""
    return downloaded(name, coordinates, lambda folder: _copy_dependencies(coordinates, folder))


def unpacked(name: str, artifact: str) -> Path:
    """A folder with the content of an archive, given as `group:artifact:version:type:classifier`."""
    return downloaded(name, artifact, lambda folder: _run("unpack", [f"-Dartifact={artifact}"], (), folder))


def _pom(coordinates: Sequence[str]) -> str:
    identity = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
    dependencies = "".join(f"<dependency>{identity.format(*each.split(':'))}</dependency>" for each in coordinates)
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{identity.format('weir', 'download', '1')}"
        f"<dependencies>{dependencies}</dependencies></project>"
    )


def _copy_dependencies(coordinates: Sequence[str], folder: Path) -> None:
    _run("copy-dependencies", ["-DincludeScope=runtime"], coordinates, folder)


def _run(goal: str, options: Sequence[str], coordinates: Sequence[str], folder: Path) -> None:
    maven = toolchain.jdk_prefix(17) / "bin" / "mvn"
    # Two runs of Maven that share a local repository can damage it.
    with locked(CACHE / "maven"), tempfile.TemporaryDirectory() as temporary:
        project = Path(temporary)
        (project / "pom.xml").write_text(_pom(coordinates))
        output_of(
            [maven, "--batch-mode", "--quiet", f"{DEPENDENCY_PLUGIN}:{goal}", *options, f"-DoutputDirectory={folder}"],
            cwd=project,
            env={"JAVA_HOME": str(toolchain.java_home(17)), "MAVEN_OPTS": " ".join(trust_store.java_options(project))},
        )
