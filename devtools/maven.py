"""Folders of jars from Maven."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from devtools import toolchain, trust_store
from devtools.cache import CACHE, downloaded, locked
from devtools.commands import output_of

COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def jars(name: str, coordinates: Sequence[str]) -> Path:
    """A folder with each `group:artifact:version` and all that it needs at run time."""
    return downloaded(name, coordinates, lambda folder: _copy_dependencies(coordinates, folder))


def _pom(coordinates: Sequence[str]) -> str:
    identity = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
    dependencies = "".join(f"<dependency>{identity.format(*each.split(':'))}</dependency>" for each in coordinates)
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{identity.format('weir', 'download', '1')}"
        f"<dependencies>{dependencies}</dependencies></project>"
    )


def _copy_dependencies(coordinates: Sequence[str], folder: Path) -> None:
    maven = toolchain.jdk_prefix(17) / "bin" / "mvn"
    # Two runs of Maven that share a local repository can damage it.
    with locked(CACHE / "maven"), tempfile.TemporaryDirectory() as temporary:
        project = Path(temporary)
        (project / "pom.xml").write_text(_pom(coordinates))
        output_of(
            [
                maven,
                "--batch-mode",
                "--quiet",
                COPY_DEPENDENCIES,
                "-DincludeScope=runtime",
                f"-DoutputDirectory={folder}",
            ],
            cwd=project,
            env={"JAVA_HOME": str(toolchain.java_home(17)), "MAVEN_OPTS": " ".join(trust_store.java_options(project))},
        )
