"""A Kafka node, which is a cluster of its own unless it is joined to others."""

import base64
import uuid
from collections.abc import Sequence
from pathlib import Path

from devtools.commands import output_of
from devtools.releases import kafka_jars
from devtools.servers.jvm import QUICK_START, JavaServer, java
from devtools.servers.ports import LOOPBACK, free_port, is_listening
from devtools.servers.properties import Settings, properties_text

WARNINGS_ONLY = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"


class Kafka(JavaServer):
    """`settings` are written at each start. `quick_start` gives up peak speed, so a benchmark turns it off."""

    def __init__(
        self,
        folder: Path,
        settings: Settings | None = None,
        quick_start: bool = True,
        heap: str = "512m",
        jvm_options: Sequence[str] = (),
    ) -> None:
        super().__init__(folder)
        self.port = free_port()
        self.address = f"{LOOPBACK}:{self.port}"
        self.jvm_options = [f"-Xmx{heap}", WARNINGS_ONLY, *(QUICK_START if quick_start else ()), *jvm_options]
        self.controller = controller = f"{LOOPBACK}:{free_port()}"
        self.cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self.settings: dict[str, object] = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"CLIENT://{self.address},CONTROLLER://{controller}",
            "advertised.listeners": f"CLIENT://{self.address}",
            "inter.broker.listener.name": "CLIENT",
            "listener.security.protocol.map": "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "log.dirs": self.home / "data",
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            # After a kill, the broker cannot register again until its old session has run out.
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
            "group.initial.rebalance.delay.ms": 0,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "share.coordinator.state.topic.replication.factor": 1,
            "share.coordinator.state.topic.min.isr": 1,
            **(settings or {}),
        }

    def start(self) -> "Kafka":
        configuration = self.home / "server.properties"
        configuration.write_text(properties_text(self.settings))
        jvm: list[str | Path] = [java(17), *self.jvm_options, "-cp", kafka_jars() / "*"]
        if not (self.home / "data" / "meta.properties").exists():
            output_of(
                [*jvm, "kafka.tools.StorageTool", "format", f"--cluster-id={self.cluster_id}", "-c", configuration],
                self.home,
            )
        # The broker opens its port last, once it can serve.
        self._launch([*jvm, "kafka.Kafka", configuration], {}, lambda: is_listening(self.port))
        return self


def join_in_cluster(nodes: Sequence[Kafka]) -> None:
    """Before any has started. They must then start together, since none is ready without a majority."""
    voters = ",".join(f"{number}@{node.controller}" for number, node in enumerate(nodes, 1))
    replicated = ("default", "offsets.topic", "transaction.state.log")
    for number, node in enumerate(nodes, 1):
        node.cluster_id = nodes[0].cluster_id
        node.settings |= {f"{kind}.replication.factor": len(nodes) for kind in replicated}
        node.settings |= {"node.id": number, "controller.quorum.voters": voters, "min.insync.replicas": 2}
