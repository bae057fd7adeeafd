"""The releases of Neo4j, Kafka, APOC and the schema registry that Weir is built against and tested with."""

from dataclasses import dataclass, field
from pathlib import Path

from devtools import maven

KAFKA_VERSION = "4.4.0"
APOC_VERSION = "5.26.19"
APICURIO_VERSION = "2.6.13.Final"


@dataclass(frozen=True)
class Line:
    """A series of Neo4j releases that one adapter serves."""

    name: str
    version: str
    java_release: int
    main_class: str
    offline_settings: dict[str, str] = field(default_factory=dict)

    def jars(self) -> Path:
        return maven.jars(f"neo4j-{self.version}", [f"org.neo4j:neo4j:{self.version}"])


LINES = {
    "5": Line("5", "5.26.30", 17, "org.neo4j.server.CommunityEntryPoint"),
    "2026": Line(
        "2026",
        "2026.08.1",
        21,
        "org.neo4j.server.Neo4jCommunity",
        {"dbms.fleet_manager.enabled": "false", "server.fleet_discovery.enabled": "false"},
    ),
}


def kafka_jars() -> Path:
    kafka = [f"org.apache.kafka:{name}:{KAFKA_VERSION}" for name in ("kafka_2.13", "kafka-tools")]
    # Kafka's artifacts bring no logger, and a broker that cannot start should say why.
    return maven.jars(f"kafka-{KAFKA_VERSION}", [*kafka, "org.slf4j:slf4j-simple:1.7.36"])


def apoc_plugins() -> list[Path]:
    """APOC and its dependencies, less those that Neo4j has versions of."""
    artifacts = ("apoc-core", "apoc-common")
    folder = maven.jars(f"apoc-{APOC_VERSION}", [f"org.neo4j.procedure:{name}:{APOC_VERSION}" for name in artifacts])
    return [jar for jar in sorted(folder.glob("*.jar")) if not jar.name.startswith(("commons-", "slf4j", "asm"))]


def registry_jar() -> Path:
    artifact = f"io.apicurio:apicurio-registry-app:{APICURIO_VERSION}:tar.gz:all"
    return next(maven.unpacked(f"apicurio-{APICURIO_VERSION}", artifact).rglob("*-runner.jar"))
